#include "learn/methods/binary.h"

#include "core/parallel.h"
#include "learn/metrics.h"

namespace lupi {

BinaryTask::BinaryTask(const ClassLabels& labels, int positive_class) : positive(positive_class) {
  ClassLabels sides(labels.size());
  std::ranges::transform(labels, sides.begin(), [&](int label) { return label == positive ? 1 : 0; });
  y = Vector::NullaryExpr(std::ssize(labels), [&](Index i) { return 2.0 * sides[i] - 1; });
  weights = balancing_weights(sides, 2);
}

ModelPath one_vs_rest(const ClassLabels& labels, int classes, const BinaryLearner& learn) {
  // Of two classes, only the second is learned: the first has the opposite scores.
  const int first_learned = classes == 2 ? 1 : 0;
  std::vector<std::vector<Hyperplane>> planes(classes);
  parallel_for(classes - first_learned, [&](std::size_t i) {
    const int positive = first_learned + static_cast<int>(i);
    planes[positive] = learn(BinaryTask(labels, positive));
  });

  ModelPath path;
  const std::vector<Hyperplane>& any_class = planes.back();
  for (std::size_t s = 0; s < any_class.size(); ++s) {
    LinearModel model{.weights = Matrix(any_class[s].w.size(), classes), .bias = RowVector(classes)};
    for (int c = 0; c < classes; ++c) {
      const Hyperplane& plane = planes[std::max(c, first_learned)][s];
      const double sign = c < first_learned ? -1 : 1;
      model.weights.col(c) = sign * plane.w;
      model.bias[c] = sign * plane.b;
      path.converged = path.converged && plane.converged;
    }
    path.models.push_back(std::move(model));
  }
  return path;
}

std::vector<Hyperplane> main_hyperplanes(const std::vector<HingeSolution>& solutions) {
  std::vector<Hyperplane> planes;
  planes.reserve(solutions.size());
  for (const HingeSolution& solution : solutions)
    planes.push_back(
        {.w = solution.weights[0], .b = solution.biases[0], .converged = solution.summary.converged()});
  return planes;
}

void add_hinges(HingeProblem& problem, const BinaryTask& task, double cost, int first) {
  problem.terms.reserve(problem.terms.size() + task.y.size());
  for (int i = 0; i < task.y.size(); ++i)
    problem.terms.push_back({.margin = 1, .cost = cost * task.weights[i], .first = first + i, .sign = task.y[i]});
}

HingeProblem svm_problem(const DesignMatrix& samples, const BinaryTask& task, double cost) {
  HingeProblem problem{.blocks = {{.samples = &samples}}};
  add_hinges(problem, task, cost);
  return problem;
}

Hyperplane fit_svm(const DesignMatrix& samples, const BinaryTask& task, double cost) {
  return main_hyperplanes({solve_hinge(svm_problem(samples, task, cost))})[0];
}

ModelPath svm_path(const DesignMatrix& samples, const ClassLabels& labels, int classes,
                   const std::vector<SvmSettings>& settings) {
  return one_vs_rest(labels, classes, [&](const BinaryTask& task) {
    const auto pose = [&](const SvmSettings& setting) { return svm_problem(samples, task, setting.cost.value()); };
    return main_hyperplanes(solve_path(settings, pose));
  });
}

// At a small C and few labels every multiplier is at its bound, the biases are arbitrary, and the classes' scores
// do not compare. Cross-validation cannot be left to reject that: holding out a sample weakens its class, which
// costs more at a large C. So the grid widens only as the smallest class grows.
std::vector<double> svm_costs(const PreparedSet& prepared) {
  constexpr double kFewLabels = 10;
  constexpr double kManyLabels = 50;

  const double smallest_class = class_counts(prepared.labels(), prepared.classes()).minCoeff();
  if (smallest_class < kFewLabels) return {1, 3, 10};
  if (smallest_class < kManyLabels) return {0.3, 1, 3, 10, 30};
  return {0.03, 0.1, 0.3, 1, 3, 10, 100};
}

Hyperplane mean_of_views(const Hyperplane& main, const Hyperplane& twin) {
  Hyperplane both{.w = Vector(main.w.size() + twin.w.size()),
                  .b = (main.b + twin.b) / 2,
                  .converged = main.converged && twin.converged};
  both.w << main.w / 2, twin.w / 2;
  return both;
}

double hinge_seconds(const ProblemSize& size, double solves) {
  constexpr double kSecondsToStart = 2e-5;
  constexpr double kSecondsPerEntry = 1e-8;  // Of the features or of the Gram matrix, whichever is smaller.
  constexpr double kDefaultFolds = 5;
  constexpr double kFinalFitInSolves = 10;  // It has no warm start.

  const auto one_solve = [&](double n) { return kSecondsToStart + kSecondsPerEntry * n * std::min(n, size.width); };
  const double tuned_on = std::min<double>(size.labelled, kMostTuningSamples);
  const double tasks = size.classes > 2 ? size.classes : 1;
  return tasks * (kDefaultFolds * solves * one_solve(tuned_on) + kFinalFitInSolves * one_solve(size.labelled));
}

}  // namespace lupi
