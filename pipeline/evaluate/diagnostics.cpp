#include "pipeline/evaluate/diagnostics.h"

#include <cstring>

#include "core/random.h"
#include "learn/methods/class_names.h"
#include "learn/metrics.h"
#include "pipeline/evaluate/training_keys.h"

namespace lupi {
namespace {

// These are only for looking at, so they are kept small.
constexpr int kCheckedPerClass = 200;
constexpr int kCheckFolds = 5;
constexpr int kTracedPerSide = 50;

/// The first trial as a binary task, with a sample of its labels.
Trial small_binary_trial(const Dataset& data, const Trial& first) {
  Trial trial;
  trial.task = first.task.binary() ? first.task : Task{.positive = 0};
  std::array<int, 2> taken{};
  for (const int item : Random(0).sample(first.split.train, SIZE_MAX)) {
    const int side = trial.task.relabel(data.item_labels.labels[item]);
    if (taken[side] == kTracedPerSide) continue;
    ++taken[side];
    trial.split.train.push_back(item);
  }
  return trial;
}

Matrix traced_accuracies(const SolverTrace& trace, const Dataset& data, const Trial& trial, const Indices& test,
                         Cache& cache) {
  Store& store = cache.store("results v1");
  Hasher key;
  key.add(trace.name).add(DataDigests(data).privileged).add(trial.split.train).add(test).add(trial.task.positive);
  if (const auto bytes = store.get(key.digest())) {
    const Index curves = std::ssize(trace.curve_names);
    Matrix cached(curves, static_cast<Index>(bytes->size() / sizeof(double)) / curves);
    std::copy_n(bytes->data(), cached.size() * sizeof(double), reinterpret_cast<char*>(cached.data()));
    return cached;
  }

  const auto [rows, owners] = data.main.rows(test);
  Matrix accuracies = trace.accuracy_by_round(training_set(data, trial.split, trial.task, {}),
                                              take(data.main.view.x, rows), task_labels(data, trial, owners));
  store.put(key.digest(), std::string(bytes_of(accuracies.data(), accuracies.size())));
  return accuracies;
}

}  // namespace

Vector deviations_of(const Matrix& scores, const Indices& labels) {
  return Vector::NullaryExpr(scores.rows(), [&](Index i) {
    RowVector others = scores.row(i);
    others[labels[i]] = -HUGE_VAL;
    return 1 - (scores(i, labels[i]) - others.maxCoeff()) / 2;
  });
}

PrivilegedViewCheck check_privileged_view(const Dataset& data, const Trials& trials) {
  if (trials.all.empty() || (!data.twins() && data.unpaired.empty())) return {};
  const Trial& trial = trials.all[trials.headline()[0]];
  const TrainingSet set = training_set(data, trial.split, trial.task,
                                       {.privileged_per_class = kCheckedPerClass, .with_unlabelled = false});
  if (trial.split.train.empty()) return {};
  const PreparedSet prepared(set);
  const Unpaired source =
      data.twins() ? prepared.twin_collection(all_indices(std::ssize(prepared.labels()))) : set.unpaired[0];
  if (class_counts(source.labels, set.classes).minCoeff() < 2) return {};

  const TrainOptions untuned{.grid = {{"C", {"1"}}}, .folds = 1};
  const auto fit = [&](const Indices& rows) {
    const TrainingSet own{
        .main = source.view.rows(rows), .labels = take(source.labels, rows), .classes = set.classes};
    return train(method_with(MethodRole::baseline).name, own, untuned).model;
  };
  Matrix held_out(source.labels.size(), set.classes);
  for (const Indices& fold : make_folds(source.labels, {}, kCheckFolds, 0)) {
    const Indices others =
        indices_where(held_out.rows(), [&](int i) { return !std::ranges::binary_search(fold, i); });
    held_out(fold, Eigen::placeholders::all) = fit(others).scores(take(source.view.x, fold));
  }

  const Model on_all = fit(Random(0).sample(all_indices(std::ssize(source.labels)), SIZE_MAX));
  return {.held_out_accuracy = balanced_accuracy(held_out, source.labels),
          .training_deviations = deviations_of(on_all.scores(source.view.x), source.labels),
          .held_out_deviations = deviations_of(held_out, source.labels)};
}

Strings check_class_names(const LearningData& data, const ExperimentConfig& config) {
  const bool rests_on_names = config.trials.hides_every_label() || !data.main.labels.named_only.empty();
  if (!rests_on_names) return {};

  const TrainingSet set = training_set(data.dataset, final_split(data.main, config.trials), {}, {});
  const double agreement = name_agreement(set);
  if (agreement >= kLeastNameAgreement) return {};
  return {
      fmt::format("the class names do not fit the pictures' own clusters (they agree on {:.0f}%), so the model is "
                  "probably poor; label an item or two of each class, or describe the classes with --descriptions",
                  100 * agreement)};
}

std::vector<TracedSolver> trace_solvers(const Dataset& data, const Evaluation& evaluation, Cache& cache) {
  std::vector<TracedSolver> traced;
  if (evaluation.trials.all.empty() || !data.item_labels.named_only.empty()) return traced;
  const Trial& first = evaluation.trials.all[evaluation.trials.headline()[0]];

  for (const Variant& variant : evaluation.variants) {
    if (variant.kind != Variant::Kind::real || !variant.method->trace) continue;
    const SolverTrace& trace = *variant.method->trace;
    const Trial trial = small_binary_trial(data, first);
    Matrix accuracies = traced_accuracies(trace, data, trial, first.split.test, cache);
    if (accuracies.size() > 0)
      traced.push_back({.trace = &trace, .task = trial.task, .accuracies = std::move(accuracies)});
  }
  return traced;
}

}  // namespace lupi
