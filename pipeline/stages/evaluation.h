#pragma once

#include "pipeline/stages/plan.h"

namespace lupi {

/// One contender on one trial.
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

/// By trial, then contender.
using Results = std::vector<std::vector<Result>>;

/// The labels of some items, as a trial's task sees them.
Indices task_labels(const Dataset& data, const Trial& trial, const Indices& items);

/// A digest of the learners' source, which the build computes.
const char* learner_version();

/// Identifies the learners' code and everything that they could read, so that results can be cached.
struct DataDigests {
  explicit DataDigests(const Dataset& data);

  Digest main;
  Digest privileged;
};

TrainOptions train_options(const Experiment& experiment, const Method& method, int repeat);
Digest training_key(const DataDigests& data, const Contender& contender, const TrainOptions& options,
                    const Experiment& experiment);

/// Trains and tests every contender on every trial, except where the cache has the result. With a share of the
/// work, the other results are left empty.
Results evaluate(const Assembly& assembly, const Plan& plan, const Experiment& experiment, Cache& cache,
                 const Share& share);

std::string results_csv(const Plan& plan, const Results& results);

}  // namespace lupi
