#pragma once

#include <nlohmann/json_fwd.hpp>

#include "learn/statistics.h"
#include "pipeline/stages/evaluation.h"

namespace lupi {

/// One contender less another, in the experiment's metric.
struct Gain {
  double mean = 0;
  std::optional<Range> interval{};  ///< None with one random split.

  bool above_zero() const { return interval && interval->low > 0; }
  bool below_zero() const { return interval && interval->high < 0; }
};

struct Standing {
  std::string name;
  Spread accuracy;  ///< Over repeats, of the mean over tasks.
  Spread average_precision;
  std::optional<Gain> gain{};  ///< Over svm.
  std::optional<Gain> over_placebo{};
  std::vector<Spread> by_task{};  ///< In the experiment's metric.
  // Against svm, by task.
  int wins = 0;
  int losses = 0;
  int significant_wins = 0;  ///< By the z-test, at 5%.
  int significant_losses = 0;
  double wilcoxon_p = 1;
  int unconverged = 0;
};

struct Findings {
  std::string metric;
  Strings tasks;
  std::vector<Standing> standings;  ///< In the order of the contenders.
  Indices ranked{};                 ///< The contenders in the Friedman test: those that are not controls.
  std::optional<Friedman> friedman{};
  std::optional<Gain> over_main_only{};
  std::string verdict = "no-evidence";
  std::string sentence{};

  const Standing* find(std::string_view name) const;
};

/// How the privileged view does alone, on the first split's training side.
struct TeacherCheck {
  double held_out_accuracy = std::numeric_limits<double>::quiet_NaN();
  Vector training_deviations{};
  Vector held_out_deviations{};
};

/// 1 - margin for each row of scores, where the margin is half the lead of the true class over the best other.
Vector deviations_of(const Matrix& scores, const Indices& labels);

TeacherCheck check_teacher(const Dataset& data, const Plan& plan);

Findings summarise(const Assembly& assembly, const Plan& plan, const Results& results, const TeacherCheck& teacher,
                   const Experiment& experiment);

/// The headline table: a header, then a row for each contender.
std::vector<Strings> standings_table(const Findings& findings);

/// A row for each task, with each contender's mean and standard error.
std::vector<Strings> task_table(const Findings& findings);

nlohmann::json findings_json(const Findings& findings);

}  // namespace lupi
