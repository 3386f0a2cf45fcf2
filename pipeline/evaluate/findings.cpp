#include "pipeline/evaluate/findings.h"

#include <set>

#include "pipeline/phrases.h"

namespace lupi {
namespace {

constexpr double kSignificanceLevel = 0.05;
constexpr double kLeastDifference = 1e-12;

/// The headline results, and the paired comparisons between them.
class Comparison {
 public:
  Comparison(const Dataset& data, const Evaluation& evaluation, Metric metric)
      : data_(data),
        trials_(evaluation.trials),
        results_(evaluation.results),
        headline_(trials_.headline()),
        metric_(metric) {
    for (int repeat = 0; repeat < trials_.repeats; ++repeat) count_groups(repeat);
  }

  double test_groups() const { return test_groups_; }

  /// Tasks by repeats.
  Matrix table(int variant, Metric metric) const {
    Matrix values(std::ssize(headline_) / trials_.repeats, trials_.repeats);
    for (Index i = 0; i < values.size(); ++i) {
      const Result& result = results_[headline_[i]][variant];
      values(i) = metric == Metric::accuracy ? result.accuracy : result.average_precision;
    }
    return values;
  }

  std::optional<Gain> gain(int variant, std::optional<int> other) const {
    if (!other) return std::nullopt;
    const Vector differences = (table(variant, metric_) - table(*other, metric_)).colwise().mean();
    Gain result{.mean = differences.mean()};
    if (trials_.fixed_test && metric_ == Metric::accuracy) {
      result.interval = bootstrap(variant, *other);
    } else if (trials_.repeats > 1) {
      result.interval = corrected_interval(differences, test_groups_ / training_groups_);
      // With few repeats, Student's t reaches beyond what any gain can be.
      result.interval = {.low = std::max(result.interval->low, -1.0), .high = std::min(result.interval->high, 1.0)};
    }
    return result;
  }

 private:
  void count_groups(int repeat) {
    const Indices& sets = data_.item_labels.sets;
    std::set<int> testing;
    std::set<int> training;
    for (const int t : headline_) {
      const Trial& trial = trials_.all[t];
      if (trial.repeat != repeat) continue;
      for (const int item : trial.split.test) testing.insert(sets[item]);
      for (const int item : trial.split.train) training.insert(sets[item]);
      for (const int item : trial.split.unlabelled) training.insert(sets[item]);
    }
    test_groups_ += static_cast<double>(testing.size()) / trials_.repeats;
    training_groups_ += static_cast<double>(training.size()) / trials_.repeats;
  }

  /// Resamples the test groups and the repeats.
  Range bootstrap(int variant, int other) const {
    const Indices& sets = data_.item_labels.sets;
    std::map<int, Index> row_of_set;
    for (const int t : headline_) {
      for (const int item : trials_.all[t].split.test) row_of_set.try_emplace(sets[item], std::ssize(row_of_set));
    }

    Matrix gains = Matrix::Zero(std::ssize(row_of_set), trials_.repeats);
    Matrix weights = gains;
    for (const int t : headline_) {
      const Trial& trial = trials_.all[t];
      const Indices labels = task_labels(data_, trial, trial.split.test);
      const Indices own = row_argmax(results_[t][variant].scores);
      const Indices others = row_argmax(results_[t][other].scores);
      const double weight = 1 / static_cast<double>(labels.size());
      for (std::size_t i = 0; i < labels.size(); ++i) {
        const Index row = row_of_set[sets[trial.split.test[i]]];
        const int lead = static_cast<int>(own[i] == labels[i]) - static_cast<int>(others[i] == labels[i]);
        gains(row, trial.repeat) += weight * lead;
        weights(row, trial.repeat) += weight;
      }
    }
    return bootstrap_interval(gains, weights, 0);
  }

  const Dataset& data_;
  const Trials& trials_;
  const std::vector<std::vector<Result>>& results_;
  Indices headline_;
  Metric metric_;
  double test_groups_ = 0;
  double training_groups_ = 0;
};

TaskRecord task_record(const std::vector<Spread>& own, const std::vector<Spread>& baseline) {
  TaskRecord record;
  Vector differences(own.size());
  for (Index t = 0; t < differences.size(); ++t) {
    differences[t] = own[t].mean - baseline[t].mean;
    const bool measured = own[t].error + baseline[t].error > 0;
    const int significant = measured && z_test_p(own[t], baseline[t]) < kSignificanceLevel ? 1 : 0;
    if (differences[t] >= kLeastDifference) {
      ++record.wins;
      record.significant_wins += significant;
    } else if (differences[t] <= -kLeastDifference) {
      ++record.losses;
      record.significant_losses += significant;
    }
  }
  record.wilcoxon_p = wilcoxon_p(differences);
  return record;
}

VariantSummary summarise_variant(int v, const Evaluation& evaluation, const Comparison& comparison, Metric metric) {
  const Variants& variants = evaluation.variants;
  VariantSummary summary{
      .name = variants[v].name,
      .accuracy = spread_of(comparison.table(v, Metric::accuracy).colwise().mean()),
      .average_precision = spread_of(comparison.table(v, Metric::average_precision).colwise().mean()),
      .over_baseline = comparison.gain(v, find_variant(variants, MethodRole::baseline))};
  if (variants[v].kind == Variant::Kind::real) {
    summary.over_placebo = comparison.gain(v, find_variant(variants, variants[v].method, Variant::Kind::placebo));
    summary.over_main_only =
        comparison.gain(v, find_variant(variants, variants[v].method, Variant::Kind::main_only));
  }

  if (variants[v].kind == Variant::Kind::without_source)
    summary.source_adds = comparison.gain(*find_variant(variants, variants[v].method), v);

  const Matrix table = comparison.table(v, metric);
  for (const auto& task : table.rowwise()) summary.by_task.push_back(spread_of(task));
  for (const std::vector<Result>& trial : evaluation.results) summary.unconverged += trial[v].converged ? 0 : 1;
  return summary;
}

}  // namespace

Findings summarise(const Dataset& data, const Evaluation& evaluation, Metric metric) {
  Findings findings{.metric = metric};
  if (evaluation.trials.all.empty()) return findings;

  const Comparison comparison(data, evaluation, metric);
  findings.test_groups = comparison.test_groups();
  findings.baseline = find_variant(evaluation.variants, MethodRole::baseline);
  for (const int t : evaluation.trials.headline()) {
    if (evaluation.trials.all[t].repeat == 0) findings.tasks.push_back(evaluation.trials.all[t].name);
  }
  for (int v = 0; v < std::ssize(evaluation.variants); ++v) {
    findings.variants.push_back(summarise_variant(v, evaluation, comparison, metric));
    const Variant::Kind kind = evaluation.variants[v].kind;
    if (kind == Variant::Kind::real || kind == Variant::Kind::external) findings.ranked.push_back(v);
  }

  for (VariantSummary& summary : findings.variants) {
    if (findings.baseline)
      summary.against_baseline = task_record(summary.by_task, findings.variants[*findings.baseline].by_task);
  }
  if (findings.tasks.size() > 1 && findings.ranked.size() > 1) {
    const auto mean_of = [&](Index task, Index r) {
      return findings.variants[findings.ranked[r]].by_task[task].mean;
    };
    findings.friedman =
        friedman_test(Matrix::NullaryExpr(std::ssize(findings.tasks), std::ssize(findings.ranked), mean_of));
  }
  return findings;
}

std::string interval_text(const Gain& gain) {
  if (!gain.interval) return "";
  return fmt::format("{} to {}", points_text(gain.interval->low), points_text(gain.interval->high));
}

}  // namespace lupi
