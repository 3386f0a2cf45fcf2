#pragma once

#include <map>

#include "core/options.h"
#include "learn/context.h"

namespace lupi {

/// Values to try, by option name. Options that it leaves out get their default, or the method's own grid.
using Grid = std::map<std::string, Strings>;

struct TrainOptions {
  Grid grid{};
  int folds = 5;
  int fold_repeats = 1;
  std::uint64_t seed = 0;
};

/// The seed for one repeat of an experiment, or by default for the model that is trained on every label.
std::uint64_t training_seed(int seed, int repeat = -1);

struct Fit {
  Model model;
  std::string settings{};  ///< Those chosen, as key=value.
  /// Balanced accuracy on held-out training samples; NaN where there are too few labels to hold any out.
  double validation = std::numeric_limits<double>::quiet_NaN();
  bool converged = true;
  Matrix held_out{};  ///< The scores behind `validation`, fold after fold.
};

/// What a method must be given.
struct Needs {
  bool privileged = false;
  bool pairs = false;
  bool equal_width = false;    ///< A privileged view as wide as the main one.
  bool twins_at_test = false;  ///< An upper bound, which cannot be saved as a model.
  bool unpaired_in_same_space = false;
  bool uses_unlabelled = false;
};

/// The sizes that decide a method's cost.
struct ProblemSize {
  double labelled = 0;
  double unlabelled = 0;
  double width = 0;
  double privileged = 0;
  double privileged_width = 0;
  double classes = 2;
  bool histograms = false;  ///< Whether the main view is.
};

/// An entry in the registry of methods.
struct Method {
  std::string name;
  std::string help;
  Needs needs;
  OptionList options;
  std::function<Fit(Context&, const TrainOptions&)> train;
  /// Rough seconds of one core for one training, with its default grid.
  double (*seconds)(const ProblemSize&) = nullptr;
};

const std::vector<Method>& methods();

/// Trains a method by name. Unknown names and bad values are a UsageError.
Fit train(std::string_view method, const TrainingSet& set, const TrainOptions& options = {});

/// The grid with its values in canonical form, or a UsageError.
Grid checked_grid(const Method& method, const Grid& grid);

}  // namespace lupi
