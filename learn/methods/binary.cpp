#include "learn/methods/binary.h"

#include "core/error.h"
#include "core/parallel.h"
#include "learn/metrics.h"

namespace lupi {

BinaryTask::BinaryTask(const Indices& labels, int positive_class) : positive(positive_class) {
  Indices sides(labels.size());
  std::ranges::transform(labels, sides.begin(), [&](int label) { return label == positive ? 1 : 0; });
  y = Vector::NullaryExpr(std::ssize(labels), [&](Index i) { return 2.0 * sides[i] - 1; });
  weights = balancing_weights(sides, 2);
}

ModelPath one_vs_rest(const Indices& labels, int classes,
                      const std::function<std::vector<Hyperplane>(const BinaryTask&)>& learn) {
  std::vector<std::vector<Hyperplane>> planes(classes);
  const int first = classes == 2 ? 1 : 0;
  parallel_for(classes - first,
               [&](std::size_t i) { planes[first + i] = learn(BinaryTask(labels, first + static_cast<int>(i))); });
  ModelPath path;
  for (std::size_t s = 0; s < planes[1].size(); ++s) {
    LinearModel& model = path.models.emplace_back(Matrix(planes[1][s].w.size(), classes), RowVector(classes));
    for (int c = 0; c < classes; ++c) {
      const Hyperplane& plane = planes[std::max(c, first)][s];
      const double sign = c < first ? -1 : 1;
      model.weights.col(c) = sign * plane.w;
      model.bias[c] = sign * plane.b;
      path.converged = path.converged && plane.converged;
    }
  }
  return path;
}

std::vector<HingeSolution> solve_path(const std::vector<Options>& settings,
                                      const std::function<HingeProblem(const Options&)>& pose) {
  std::vector<HingeSolution> solutions;
  solutions.reserve(settings.size());
  for (const Options& setting : settings) {
    solutions.push_back(solve_hinge(pose(setting), {}, solutions.empty() ? HingeSolution() : solutions.back()));
  }
  return solutions;
}

std::vector<Hyperplane> main_hyperplanes(const std::vector<HingeSolution>& solutions) {
  std::vector<Hyperplane> planes;
  planes.reserve(solutions.size());
  for (const HingeSolution& solution : solutions)
    planes.emplace_back(solution.weights[0], solution.biases[0], solution.summary.converged());
  return planes;
}

void add_hinges(HingeProblem& problem, const BinaryTask& task, double cost, int first) {
  problem.terms.reserve(problem.terms.size() + task.y.size());
  for (int i = 0; i < task.y.size(); ++i)
    problem.terms.push_back({1, cost * task.weights[i], first + i, task.y[i]});
}

HingeProblem svm_problem(const DesignMatrix& samples, const BinaryTask& task, double cost) {
  HingeProblem problem{{{&samples}}};
  add_hinges(problem, task, cost);
  return problem;
}

Hyperplane fit_svm(const DesignMatrix& samples, const BinaryTask& task, double cost) {
  return main_hyperplanes({solve_hinge(svm_problem(samples, task, cost))})[0];
}

ModelPath svm_path(const DesignMatrix& samples, const Indices& labels, int classes,
                   const std::vector<Options>& settings) {
  return one_vs_rest(labels, classes, [&](const BinaryTask& task) {
    return main_hyperplanes(solve_path(
        settings, [&](const Options& setting) { return svm_problem(samples, task, setting.number("C")); }));
  });
}

const KernelCoordinates& twins_of_every_sample(PreparedSet& prepared, const CoordinateOptions& options) {
  const KernelCoordinates* const space = prepared.twin_coordinates(options);
  if (space == nullptr || space->z().rows() != std::ssize(prepared.labels()))
    fail("a two-view method needs a twin for every item");
  return *space;
}

Hyperplane mean_of_views(const Hyperplane& main, const Hyperplane& twin) {
  Hyperplane both{Vector(main.w.size() + twin.w.size()), (main.b + twin.b) / 2, main.converged && twin.converged};
  both.w << main.w / 2, twin.w / 2;
  return both;
}

// At a small C and few labels every multiplier is at its bound, the biases are arbitrary, and the classes' scores
// do not compare. Cross-validation cannot be left to reject that: holding out a sample weakens its class, which
// costs more at a large C.
std::vector<double> svm_costs(const PreparedSet& prepared) {
  const double fewest = class_counts(prepared.labels(), prepared.classes()).minCoeff();
  if (fewest < 10) return {1, 3, 10};
  return fewest < 50 ? std::vector{0.3, 1.0, 3.0, 10.0, 30.0} : std::vector{0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0};
}

Option teacher_cost_option() {
  return Option::number("teacher-C", "100", 1e-12, 1e12, "The C of the SVM on the privileged view");
}

double hinge_seconds(const ProblemSize& size, double solves) {
  const double tuned = std::min(size.labelled, 3000.0);
  const auto one = [&](double n) { return 2e-5 + 1e-8 * n * std::min(n, size.width); };
  return (size.classes > 2 ? size.classes : 1) * (5 * solves * one(tuned) + 10 * one(size.labelled));
}

}  // namespace lupi
