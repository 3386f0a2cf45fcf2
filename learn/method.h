#pragma once

#include <functional>

#include "core/options.h"
#include "learn/prepared_set.h"
#include "learn/requirements.h"

namespace lupi {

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

/// A method's place in a run. Code outside a method's own file goes by this, and never by its name.
enum class MethodRole {
  on_request,   ///< Runs only where it is named.
  baseline,     ///< The one that gains are measured from.
  published,    ///< A paper's method, which runs by default wherever the data suits it.
  recommended,  ///< The one that the verdict is about, and that is saved.
};

/// How a solver's accuracy on some test samples changes from round to round, for the report.
struct SolverTrace {
  std::string name;  ///< Names the plot's file.
  std::string title;
  std::string description;  ///< The start of a sentence, which the report ends by naming the task.
  Strings curve_names;
  /// A row for each curve and a column for each round, from a training set of two classes. It may be empty.
  Matrix (*accuracy_by_round)(const TrainingSet& set, const Features& test, const Indices& test_labels) = nullptr;
};

/// An entry in the registry of methods.
struct Method {
  std::string name;
  std::string help;
  Requirements needs{};
  OptionList options{};
  std::function<Fit(PreparedSet&, const TrainOptions&)> train{};
  /// Rough seconds of one core for one training, with its default grid.
  double (*seconds)(const ProblemSize&) = nullptr;
  MethodRole role = MethodRole::on_request;
  std::optional<SolverTrace> trace{};
};

const std::vector<Method>& methods();

/// The baseline, or the recommended method.
const Method& method_with(MethodRole role);

/// Trains a method by name. Unknown names and bad values are a UsageError.
Fit train(std::string_view method, const TrainingSet& set, const TrainOptions& options = {});

/// The grid with its values in canonical form, or a UsageError.
Grid checked_grid(const Method& method, const Grid& grid);

}  // namespace lupi
