#pragma once

#include "learn/solvers/hinge.h"
#include "learn/tuning.h"

namespace lupi {

/// One class against the rest.
struct BinaryTask {
  int positive = 1;
  Vector y;        ///< +1 or -1.
  Vector weights;  ///< With a mean of 1; the two sides weigh the same.

  BinaryTask(const Indices& labels, int positive_class);
  bool has_both_sides() const { return y.size() > 0 && y.minCoeff() < y.maxCoeff(); }
};

struct Hyperplane {
  Vector w;
  double b = 0;
  bool converged = true;

  Vector operator()(const Matrix& z) const { return (z * w).array() + b; }
};

/// Runs a binary learner, which returns a hyperplane for each setting, once for each class; once in all for two
/// classes.
ModelPath one_vs_rest(const Indices& labels, int classes,
                      const std::function<std::vector<Hyperplane>(const BinaryTask&)>& learn);

/// Solves a problem for each setting, each from the solution of the one before.
std::vector<HingeSolution> solve_path(const std::vector<Options>& settings,
                                      const std::function<HingeProblem(const Options&)>& pose);

/// The first block of each solution.
std::vector<Hyperplane> main_hyperplanes(const std::vector<HingeSolution>& solutions);

/// The terms cost * weight_i * hinge(y_i s[first + i]).
void add_hinges(HingeProblem& problem, const BinaryTask& task, double cost, int first = 0);

/// (1/2) |w|^2 + C sum weight_i hinge(y_i f(x_i))
HingeProblem svm_problem(const DesignMatrix& samples, const BinaryTask& task, double cost);
Hyperplane fit_svm(const DesignMatrix& samples, const BinaryTask& task, double cost);
ModelPath svm_path(const DesignMatrix& samples, const Indices& labels, int classes,
                   const std::vector<Options>& settings);

/// For the two-view bounds: the twins' space, or an error if a labelled sample has no twin.
const KernelCoordinates& twins_of_every_sample(PreparedSet& prepared, const CoordinateOptions& options);

/// The mean of two views' decision functions, on their coordinates side by side.
Hyperplane mean_of_views(const Hyperplane& main, const Hyperplane& twin);

/// The default values of an SVM's C, for coordinates of unit spread.
std::vector<double> svm_costs(const PreparedSet& prepared);

/// The C of the SVM that serves as a teacher.
Option teacher_cost_option();

/// Rough seconds for `solves` hinge problems a class and fold.
double hinge_seconds(const ProblemSize& size, double solves);

}  // namespace lupi
