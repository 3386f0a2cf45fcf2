#pragma once

#include "learn/solvers/hinge.h"
#include "learn/tuning.h"

namespace lupi {

/// One class against the rest.
struct BinaryTask {
  int positive = 1;
  Vector y;        ///< +1 or -1.
  Vector weights;  ///< With a mean of 1; the two sides weigh the same.

  BinaryTask(const ClassLabels& labels, int positive_class);
  bool has_both_sides() const { return y.size() > 0 && y.minCoeff() < y.maxCoeff(); }
};

/// The decision function f(z) = <w, z> + b.
struct Hyperplane {
  Vector w;
  double b = 0;
  bool converged = true;

  Vector scores(const Matrix& z) const { return (z * w).array() + b; }
};

/// Returns a hyperplane for each setting.
using BinaryLearner = std::function<std::vector<Hyperplane>(const BinaryTask&)>;

/// Runs a binary learner once for each class; or once in all, if there are two classes.
ModelPath one_vs_rest(const ClassLabels& labels, int classes, const BinaryLearner& learn);

/// Solves the problem that `pose` returns for each setting, each from the solution of the one before.
template <class Settings, class Pose>
std::vector<HingeSolution> solve_path(const std::vector<Settings>& settings, const Pose& pose) {
  std::vector<HingeSolution> solutions;
  solutions.reserve(settings.size());
  for (const Settings& setting : settings) {
    HingeSolution start = solutions.empty() ? HingeSolution() : solutions.back();
    solutions.push_back(solve_hinge(pose(setting), {}, std::move(start)));
  }
  return solutions;
}

/// The first block of each solution, which is the main view's.
std::vector<Hyperplane> main_hyperplanes(const std::vector<HingeSolution>& solutions);

/// Adds the terms  cost * weight_i * hinge(y_i s[first + i]).
void add_hinges(HingeProblem& problem, const BinaryTask& task, double cost, int first = 0);

/// minimise  (1/2) |w|^2 + C sum weight_i hinge(y_i f(x_i))
HingeProblem svm_problem(const DesignMatrix& samples, const BinaryTask& task, double cost);
Hyperplane fit_svm(const DesignMatrix& samples, const BinaryTask& task, double cost);

struct SvmSettings {
  std::optional<double> cost{};

  void declare(OptionTable& table) { table.number(cost, "C", kCostBounds, "The weight of the hinge loss"); }
};

ModelPath svm_path(const DesignMatrix& samples, const ClassLabels& labels, int classes,
                   const std::vector<SvmSettings>& settings);

/// The default values of an SVM's C, for coordinates of unit spread.
std::vector<double> svm_costs(const PreparedSet& prepared);

/// The options of an SVM on the privileged view that serves as a teacher.
struct TeacherSettings {
  double cost = 100;  ///< As in Sharmanska and Quadrianto 2016.

  void declare(OptionTable& table) {
    table.number(cost, "teacher-C", kCostBounds, "The C of the SVM on the privileged view");
  }
};

/// The mean of two views' decision functions, on their coordinates side by side.
Hyperplane mean_of_views(const Hyperplane& main, const Hyperplane& twin);

/// Rough seconds of one core for a method whose grid costs as much as `solves` plain SVMs, in each class and fold.
double hinge_seconds(const ProblemSize& size, double solves);

}  // namespace lupi
