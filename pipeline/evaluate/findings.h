#pragma once

#include "learn/statistics.h"
#include "pipeline/evaluate/evaluation.h"

namespace lupi {

/// One variant less another, in the experiment's metric.
struct Gain {
  double mean = 0;
  std::optional<Range> interval{};  ///< None with one random split.

  bool above_zero() const { return interval && interval->low > 0; }
  bool below_zero() const { return interval && interval->high < 0; }
};

/// On how many tasks a variant does better or worse than the baseline.
struct TaskRecord {
  int wins = 0;
  int losses = 0;
  int significant_wins = 0;  ///< By the z-test, at 5%.
  int significant_losses = 0;
  double wilcoxon_p = 1;
};

/// How one variant did on the headline trials.
struct VariantSummary {
  std::string name;
  Spread accuracy;  ///< Over repeats, of the mean over tasks.
  Spread average_precision;
  std::optional<Gain> over_baseline{};
  std::optional<Gain> over_placebo{};
  std::optional<Gain> over_main_only{};
  std::optional<Gain> source_adds{};  ///< For a variant without one source: what that source adds to the others.
  std::vector<Spread> by_task{};      ///< In the experiment's metric.
  TaskRecord against_baseline{};
  int unconverged = 0;
};

/// The statistics of an evaluation.
struct Findings {
  Metric metric = Metric::accuracy;
  Strings tasks{};
  std::vector<VariantSummary> variants{};  ///< In the evaluation's order; none if nothing was evaluated.
  std::optional<int> baseline{};           ///< Its position among them.
  Indices ranked{};                        ///< The variants in the Friedman test: those that are not controls.
  std::optional<Friedman> friedman{};
  double test_groups = 0;  ///< How many independent groups a repeat tests on, on average.
};

Findings summarise(const Dataset& data, const Evaluation& evaluation, Metric metric);

/// "-0.4 to +1.3", in points; empty without an interval.
std::string interval_text(const Gain& gain);

}  // namespace lupi
