#pragma once

// An evaluation in detail: by class, by item and by number of labels. `variant` is a position in its variants.

#include "pipeline/evaluate/diagnostics.h"
#include "pipeline/evaluate/findings.h"

namespace lupi {

/// The confusion matrix over the headline trials, in percent: a row for each true class, and a column for each
/// predicted one. The "rest" of a one-vs-rest task is no class, so such predictions are not counted.
Matrix confusion_percentages(const Dataset& data, const Evaluation& evaluation, int variant);

/// What some variants gain over the baseline, in points, with a column for each. The rows are the tasks if those
/// are binary, and otherwise the classes.
Matrix gains_in_detail(const Dataset& data, const Evaluation& evaluation, const Findings& findings,
                       const Indices& variants);

struct Mistake {
  int item = 0;
  std::optional<int> predicted_class{};  ///< None for the "rest" of a one-vs-rest task.
  double deviation = 0;                  ///< See deviations_of.
};

/// The test items of the headline trials that were missed by the widest margins, the worst first, and each once.
std::vector<Mistake> worst_mistakes(const Dataset& data, const Evaluation& evaluation, int variant,
                                    std::size_t count);

/// The mean accuracy over tasks and repeats, by the number of labels a class.
std::map<int, double> learning_curve(const Evaluation& evaluation, int variant);

/// One classifier's deviations from the margin.
struct MarginDeviations {
  std::string name;
  Vector training;
  Vector test;
};

/// Those of the first privileged method, the baseline and the teacher on the first headline trial, as far as they
/// were run.
std::vector<MarginDeviations> first_trial_deviations(const Dataset& data, const Evaluation& evaluation,
                                                     const PrivilegedViewCheck& privileged_view);

}  // namespace lupi
