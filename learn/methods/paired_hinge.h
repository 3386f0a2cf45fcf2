#pragma once

#include "learn/methods/binary.h"

namespace lupi {

// The problems of the methods that couple each sample to its twin. Samples without one keep the plain hinge.

/// SVM+ (Vapnik and Vashist 2009): the twin predicts the slack.
///
///   minimise  |w|^2 + C* |w*|^2 + C sum xi_i,   with  xi_i = <w*, x*_i> + b* >= 0  and  y_i f(x_i) >= 1 - xi_i
HingeProblem svm_plus_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                              double twin_penalty);

/// Margin transfer (Sharmanska, Quadrianto and Lampert 2014): the SVM with the margin max(y_i f*(x*_i), 0.1).
/// `teacher_margins` has y f* for each twin.
HingeProblem margin_transfer_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task,
                                     double cost, const Vector& teacher_margins);

/// SVM-2K (Farquhar et al. 2005): two SVMs, plus  D sum max(0, |f(x_i) - f*(x*_i)| - epsilon).
HingeProblem svm_2k_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                            double coupling, double epsilon);

/// Loss inequality regularisation, a reconstruction of Wang and Ji 2015: two SVMs, plus a penalty where the
/// privileged loss 1 - y f* exceeds the main one,  D sum max(0, y_i f(x_i) - y_i f*(x*_i)).
HingeProblem lir_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                         double coupling);

/// The least margin that a teacher may ask for, as in the papers of margin transfer and rank transfer.
inline constexpr double kLeastTaughtMargin = 0.1;

/// An SVM on the twins of one task, which is fitted once for each C that it is asked about.
class MarginTeacher {
 public:
  /// Keeps references to both.
  MarginTeacher(const Twins& twins, const BinaryTask& task) : twins_(twins), task_(task) {}

  /// y f* for each twin; all ones if the twins lack either side.
  const Vector& margins(const TeacherSettings& settings);

 private:
  const Twins& twins_;
  const BinaryTask& task_;
  std::map<double, Vector> margins_by_cost_;
};

/// One binary task on some samples and their twins.
struct PairedTask {
  const DesignMatrix& samples;
  const Twins& twins;
  const BinaryTask& task;
};

/// A trainer that gives each binary task to `learn`, which returns a hyperplane for each setting.
template <class Settings>
Trainer<Settings> paired_trainer(PreparedSet& prepared, const CoordinateOptions& options, const SearchGrid& grid,
                                 std::vector<Hyperplane> (*learn)(const PairedTask&,
                                                                  const std::vector<Settings>&)) {
  const KernelCoordinates& main = prepared.main(options);
  const auto fit = [&prepared, &main, twins_of = prepared.twins(options), learn](
                       const SampleNumbers& samples, const std::vector<Settings>& settings, FitPurpose) {
    const DesignMatrix design = main.design().rows(samples);
    const Twins twins = twins_of(samples);
    return one_vs_rest(take(prepared.labels(), samples), prepared.classes(), [&](const BinaryTask& task) {
      return learn({.samples = design, .twins = twins, .task = task}, settings);
    });
  };
  return {.main = &main, .grid = grid, .fit = fit};
}

}  // namespace lupi
