#pragma once

#include "learn/method.h"

namespace lupi {

/// Trains any methods on one set, so that they share its coordinates. A class that has a text and no labelled
/// sample is learned by the methods that read texts; any other method learns the rest, and never predicts it.
class SetTrainer {
 public:
  /// Keeps a reference to the set.
  explicit SetTrainer(const TrainingSet& set);
  SetTrainer(const SetTrainer&) = delete;
  SetTrainer& operator=(const SetTrainer&) = delete;
  ~SetTrainer() = default;

  /// The data must meet the method's requirements.
  Fit train(const Method& method, const TrainOptions& options);

 private:
  const TrainingSet& set_;
  Indices labelled_classes_;
  std::optional<PreparedSet> whole_;
  std::optional<TrainingSet> reduced_set_;  ///< With only the labelled classes.
  std::optional<PreparedSet> reduced_;
};

}  // namespace lupi
