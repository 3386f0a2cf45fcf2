#pragma once

// What a trained model depends on, as keys for the cache.

#include "pipeline/evaluate/plan.h"

namespace lupi {

/// A digest of the learners' source, which the build computes.
const char* learner_version();

/// Identifies the learners' code and everything that they could read.
struct DataDigests {
  explicit DataDigests(const Dataset& data);

  Digest main;
  Digest privileged;  ///< Of the main data too.
};

/// Stands for the repeat where a model is trained on every label.
inline constexpr int kFinalRepeat = -1;

TrainOptions train_options(const ExperimentConfig& config, const Method& method, int repeat);

/// All but the split.
Digest training_key(const DataDigests& data, const Variant& variant, const ExperimentConfig& config, int repeat);

}  // namespace lupi
