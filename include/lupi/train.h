// Training a classifier on features. This header includes all the others that it takes.

#pragma once

#include <string>
#include <string_view>

#include "lupi/model.h"
#include "lupi/training_set.h"

namespace lupi {

/// A model, and how its training went.
struct TrainResult {
  TrainedModel model;
  std::string settings;  ///< Those that were chosen, as `name=value` with spaces between them.

  /// Balanced accuracy on held-out training samples, from 0 to 1. NaN if there were too few labels to hold any out.
  double validation = 0;

  bool converged = true;  ///< False if a solver stopped at its limit of iterations.
};

// The namespace keeps this function's symbol apart from that of the library's internal `train`, which it calls.
inline namespace api {

/// Trains the method of that name, such as "svm", "svm-mmd" or "auto"; `lupi list methods` has them all.
///
/// Throws UsageError for an unknown method, a bad setting, or a set that lacks what the method needs, and Error for
/// a set whose parts do not fit together.
TrainResult train(std::string_view method, const TrainingSet& set, const TrainOptions& options = {});

}  // namespace api
}  // namespace lupi
