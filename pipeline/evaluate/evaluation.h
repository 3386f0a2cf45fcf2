#pragma once

#include "pipeline/evaluate/plan.h"
#include "pipeline/evaluate/trials.h"

namespace lupi {

/// One variant on one trial.
struct Result {
  Matrix scores;             ///< A row for each test item.
  Matrix training_scores{};  ///< For each labelled training item, in a task's first repeat only.
  std::string settings{};
  double seconds = 0;
  double validation = std::numeric_limits<double>::quiet_NaN();
  bool converged = true;
  double accuracy = 0;
  double average_precision = 0;
};

struct Evaluation {
  Variants variants;
  Trials trials;
  std::vector<std::vector<Result>> results{};  ///< By trial, then variant.
  Strings notes{};
};

/// Draws the trials, and trains and tests every variant on each, except where the cache has the result. Results
/// outside this process's slice of the work are left empty.
Evaluation evaluate(const LearningData& data, const Plan& plan, const Workers& workers, Cache& cache,
                    Observer& observer);

}  // namespace lupi
