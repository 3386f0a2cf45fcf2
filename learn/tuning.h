#pragma once

#include <functional>

#include "learn/method.h"

namespace lupi {

struct Fold {
  Indices train;
  Indices held_out;
  Index first = 0;  ///< Where its held-out samples start among all folds'.
};

struct Folds {
  std::vector<Fold> all;
  Indices labels;  ///< Of the held-out samples, fold after fold.
};

/// The folds that every method tunes on: of a sample if there are many labels, and none if there are too few.
Folds tuning_folds(const PreparedSet& prepared, const TrainOptions& options);

/// Linear models for a list of settings, and whether every solver converged.
struct ModelPath {
  std::vector<LinearModel> models;
  bool converged = true;
};

/// A method that is linear in some coordinates, set up for one training set.
struct Trainer {
  const KernelCoordinates* main = nullptr;
  const KernelCoordinates* twins =
      nullptr;  ///< For the two-view bounds, whose weights go on below the main view's.

  /// Numeric settings to search, the one to change fastest last. Each list has the default in its middle.
  std::vector<std::pair<std::string, std::vector<double>>> grid{};

  /// Fits the given samples. `last` is set for the fit that is kept. Several threads may call it at once.
  std::function<ModelPath(const Indices& rows, const std::vector<Options>& settings, bool last)> fit{};
};

/// `choices` has the values of the options that are not numbers, such as the kernel.
using MakeTrainer = std::function<Trainer(PreparedSet&, const Options& choices)>;

/// A method whose settings are chosen by cross-validation: by the calibrated held-out loss, which is steadier than
/// accuracy at few labels, or by accuracy where the scale is literal, as in the papers.
Method tuned_method(Method method, MakeTrainer make);

/// The kernel and the scale, which every tuned method has.
OptionList space_options();
CoordinateOptions space_of(const Options& choices);

Option cost_option(std::string name, std::string help);

}  // namespace lupi
