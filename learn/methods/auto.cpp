// The recommended method: a student whose teacher reads all that there is, blended with the baseline.

#include <fmt/format.h>

#include "learn/calibration.h"
#include "learn/methods/registry.h"
#include "learn/methods/student.h"
#include "learn/metrics.h"
#include "learn/tuning.h"

namespace lupi {
namespace {

/// Scales a model and its held-out scores to a temperature of 1, so that two models' scores can be averaged.
void absorb_temperature(Fit& fit) {
  const double inverse_temperature = fit.model.inverse_temperature;
  for (Model::Term& term : fit.model.terms) term.weights *= inverse_temperature;
  fit.model.bias *= inverse_temperature;
  fit.held_out *= inverse_temperature;
  fit.model.inverse_temperature = 1;
}

Matrix blended_held_out(const Fit& student, const Fit& baseline, double baseline_weight) {
  return baseline_weight * baseline.held_out + (1 - baseline_weight) * student.held_out;
}

/// The posterior mean of the baseline's weight under the held-out likelihood. When labels are few, that is steadier
/// than the best weight.
double posterior_baseline_weight(const Fit& student, const Fit& baseline, const ClassLabels& held_out_labels,
                                 int fold_repeats, double labels_per_class) {
  constexpr Index kCandidates = 9;  // Eighths, from 0 to 1.
  // The prior leans to the student below this many labels a class, and to the baseline above.
  constexpr double kNeutralLabelsPerClass = 10;
  constexpr double kPriorStrength = 2;

  // Repeated folds hold out the same samples again, which is no new evidence.
  const double samples = static_cast<double>(held_out_labels.size()) / fold_repeats;
  const RowVector candidates = RowVector::LinSpaced(kCandidates, 0, 1);
  const Matrix log_posterior = candidates.unaryExpr([&](double weight) {
    return kPriorStrength * std::log(labels_per_class / kNeutralLabelsPerClass) * weight -
           samples * calibrate(blended_held_out(student, baseline, weight), held_out_labels).loss;
  });
  return softmax_rows(log_posterior).row(0).dot(candidates);
}

/// Each of the two models has one term.
Model blended_model(Model student, Model baseline, double baseline_weight) {
  student.terms[0].weights *= 1 - baseline_weight;
  baseline.terms[0].weights *= baseline_weight;
  return {.terms = {student.terms[0], baseline.terms[0]},
          .bias = baseline_weight * baseline.bias + (1 - baseline_weight) * student.bias};
}

Fit train_auto(PreparedSet& prepared, const TrainOptions& options) {
  Fit student = train_student(prepared, options, {.twins = true, .unpaired = true});
  if (student.held_out.size() == 0) return student;  // There is nothing to weigh the two by.

  TrainOptions default_grid = options;
  default_grid.grid.clear();
  Fit baseline = method_with(MethodRole::baseline).train(prepared, default_grid);
  absorb_temperature(student);
  absorb_temperature(baseline);

  const ClassLabels labels = tuning_folds(prepared, options).labels;
  const double labels_per_class = static_cast<double>(prepared.labels().size()) / prepared.classes();
  const double weight =
      posterior_baseline_weight(student, baseline, labels, options.fold_repeats, labels_per_class);

  Fit fit{.model = blended_model(std::move(student.model), std::move(baseline.model), weight),
          .settings = fmt::format("{} svm={:.2f}", student.settings, weight),
          .held_out = blended_held_out(student, baseline, weight)};
  fit.model.inverse_temperature = calibrate(fit.held_out, labels).inverse_temperature;
  fit.validation = balanced_accuracy(fit.held_out, labels);
  return fit;
}

}  // namespace

std::vector<Method> auto_methods() {
  return {{.name = "auto",
           .help = "Blends distill, domain-transfer and svm, each as far as the training data supports it",
           .needs = {.privileged = PrivilegedUse::optional, .uses_unlabelled = true, .reads_class_texts = true},
           .train = train_auto,
           .seconds = student_seconds,
           .role = MethodRole::recommended}};
}

}  // namespace lupi
