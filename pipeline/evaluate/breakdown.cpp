#include "pipeline/evaluate/breakdown.h"

#include "learn/metrics.h"

namespace lupi {
namespace {

/// The class that a column of a task's scores stands for; none for the "rest" of a one-vs-rest task.
std::optional<int> class_of_column(const Task& task, int column) {
  if (!task.binary()) return column;
  const int label = column == 1 ? task.positive : task.negative;
  return label >= 0 ? std::optional(label) : std::nullopt;
}

/// A variant's score in percent, on each binary task or else on each class.
Vector percentages_in_detail(const Dataset& data, const Evaluation& evaluation, const Findings& findings,
                             int variant) {
  if (!evaluation.trials.all.back().task.binary())
    return confusion_percentages(data, evaluation, variant).diagonal();

  const std::vector<Spread>& by_task = findings.variants[variant].by_task;
  return Vector::NullaryExpr(std::ssize(by_task), [&](Index task) { return 100 * by_task[task].mean; });
}

std::optional<int> first_privileged_variant(const Variants& variants) {
  for (int v = 0; v < std::ssize(variants); ++v) {
    if (variants[v].kind == Variant::Kind::real && variants[v].method->needs.privileged != PrivilegedUse::none)
      return v;
  }
  return std::nullopt;
}

}  // namespace

Matrix confusion_percentages(const Dataset& data, const Evaluation& evaluation, int variant) {
  const Index classes = std::ssize(data.item_labels.classes);
  Matrix counts = Matrix::Zero(classes, classes);
  for (const int t : evaluation.trials.headline()) {
    const Trial& trial = evaluation.trials.all[t];
    const Indices best_columns = row_argmax(evaluation.results[t][variant].scores);
    for (std::size_t i = 0; i < best_columns.size(); ++i) {
      const int truth = data.item_labels.labels[trial.split.test[i]];
      const std::optional<int> predicted = class_of_column(trial.task, best_columns[i]);
      if (predicted) ++counts(truth, *predicted);
    }
  }

  return 100 * (counts.array().colwise() / counts.rowwise().sum().array().max(1));
}

Matrix gains_in_detail(const Dataset& data, const Evaluation& evaluation, const Findings& findings,
                       const Indices& variants) {
  const Vector baseline = percentages_in_detail(data, evaluation, findings, *findings.baseline);
  Matrix gains(baseline.size(), std::ssize(variants));
  for (Index j = 0; j < gains.cols(); ++j)
    gains.col(j) = percentages_in_detail(data, evaluation, findings, variants[j]) - baseline;
  return gains;
}

std::vector<Mistake> worst_mistakes(const Dataset& data, const Evaluation& evaluation, int variant,
                                    std::size_t count) {
  constexpr double kDeviationOfATie = 1;  // Above it, another class scores higher than the true one.
  std::map<int, Mistake> worst_of_item;
  for (const int t : evaluation.trials.headline()) {
    const Trial& trial = evaluation.trials.all[t];
    const Matrix& scores = evaluation.results[t][variant].scores;
    const Vector deviations = deviations_of(scores, task_labels(data, trial, trial.split.test));
    const Indices best_columns = row_argmax(scores);

    for (Index i = 0; i < deviations.size(); ++i) {
      if (deviations[i] <= kDeviationOfATie) continue;
      const int item = trial.split.test[i];
      Mistake& worst = worst_of_item[item];
      if (deviations[i] <= worst.deviation) continue;
      worst = {.item = item,
               .predicted_class = class_of_column(trial.task, best_columns[i]),
               .deviation = deviations[i]};
    }
  }

  std::vector<Mistake> mistakes;
  mistakes.reserve(worst_of_item.size());
  for (const auto& [item, mistake] : worst_of_item) mistakes.push_back(mistake);
  std::ranges::stable_sort(mistakes, std::greater(), &Mistake::deviation);
  mistakes.resize(std::min(mistakes.size(), count));
  return mistakes;
}

std::map<int, double> learning_curve(const Evaluation& evaluation, int variant) {
  std::map<int, std::vector<double>> accuracies_by_size;
  for (std::size_t t = 0; t < evaluation.trials.all.size(); ++t) {
    const Result& result = evaluation.results[t][variant];
    const int size = evaluation.trials.all[t].size;
    if (result.scores.size() > 0 && size != kEveryLabel) accuracies_by_size[size].push_back(result.accuracy);
  }

  std::map<int, double> means;
  for (const auto& [size, accuracies] : accuracies_by_size)
    means[size] = Eigen::Map<const Vector>(accuracies.data(), std::ssize(accuracies)).mean();
  return means;
}

std::vector<MarginDeviations> first_trial_deviations(const Dataset& data, const Evaluation& evaluation,
                                                     const PrivilegedViewCheck& privileged_view) {
  const int first = evaluation.trials.headline()[0];
  const Trial& trial = evaluation.trials.all[first];
  const Variants& variants = evaluation.variants;

  std::vector<MarginDeviations> all;
  for (const auto& variant : {first_privileged_variant(variants), find_variant(variants, MethodRole::baseline)}) {
    if (!variant) continue;
    const Result& result = evaluation.results[first][*variant];
    if (result.training_scores.size() == 0) continue;
    all.push_back({.name = variants[*variant].name,
                   .training = deviations_of(result.training_scores, task_labels(data, trial, trial.split.train)),
                   .test = deviations_of(result.scores, task_labels(data, trial, trial.split.test))});
  }

  if (privileged_view.training_deviations.size() > 0) {
    all.push_back({.name = "privileged view",
                   .training = privileged_view.training_deviations,
                   .test = privileged_view.held_out_deviations});
  }
  return all;
}

}  // namespace lupi
