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

/// y f* for each twin, by an SVM on the twins; all ones if they lack either side.
Vector teacher_margins(const Twins& twins, const BinaryTask& task, double cost);

/// Caches teacher_margins along a path of settings.
class TeacherCache {
 public:
  TeacherCache(const Twins& twins, const BinaryTask& task) : twins_(twins), task_(task) {}

  const Vector& margins(const Options& setting) {
    const double cost = setting.number("teacher-C");
    if (!known_.contains(cost)) known_[cost] = teacher_margins(twins_, task_, cost);
    return known_[cost];
  }

 private:
  const Twins& twins_;
  const BinaryTask& task_;
  std::map<double, Vector> known_;
};

using PairedLearner = std::function<std::vector<Hyperplane>(const DesignMatrix&, const Twins&, const BinaryTask&,
                                                            const std::vector<Options>&)>;

/// A trainer that hands each binary task its samples and their twins.
Trainer paired_trainer(PreparedSet& prepared, const Options& choices, decltype(Trainer::grid) grid,
                       PairedLearner learn);

}  // namespace lupi
