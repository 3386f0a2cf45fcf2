// The fast alternating linearisation method, FALM (Goldfarb, Ma and Scheinberg 2013). With f the information terms,
// g the smoothed loss and t = 1 at first, a step is
//
//   A  = argmin f(A) + <grad g(E), A> + KL(A || E) / mu
//   B  = argmin g(B) + <grad f(A), B> + KL(B || A) / mu
//   t' = (1 + sqrt(1 + 4 t^2)) / 2
//   E  = B + ((t - 1) / t') (B - previous B)
//
// Each argmin is by projected gradient with Armijo's rule. E is projected back onto the simplex.

#include "core/random.h"
#include "learn/solvers/bottleneck.h"
#include "learn/solvers/hinge.h"

namespace lupi {
namespace {

/// The least entry of A, which keeps its logarithm finite.
constexpr double kFloor = 1e-8;

using MatrixObjective = std::function<double(const Matrix&, Matrix*)>;

/// The nearest matrix whose columns are at least kFloor and sum to 1 (Michelot 1986).
Matrix project_columns(Matrix a) {
  const double total = 1 - kFloor * static_cast<double>(a.rows());
  for (auto column : a.colwise()) {
    const Eigen::ArrayXd v = column.array() - kFloor;
    double level = -HUGE_VAL;
    Index above = v.size();
    Index above_before = 0;
    while (above != above_before && above > 0) {
      level = std::max(level, ((v > level).select(v, 0).sum() - total) / static_cast<double>(above));
      above_before = above;
      above = (v > level).count();
    }
    column = (v - level).max(0) + kFloor;
  }
  return a;
}

/// argmin h(A) + <slope, A> + KL(A || centre) / mu, approximately.
Matrix proximal_step(const MatrixObjective& h, const Matrix& slope, const Matrix& centre, double mu) {
  constexpr int kGradientSteps = 5;
  constexpr int kMostHalvings = 20;
  constexpr double kArmijoFraction = 0.01;  // Of the decrease that the gradient promises.

  const auto objective = [&](const Matrix& a, Matrix* gradient) {
    const Matrix logs = (a.array() / centre.array()).log();
    const double value = h(a, gradient) + a.cwiseProduct(slope + logs / mu).sum();
    if (gradient != nullptr) *gradient += slope + logs / mu;
    return value;
  };

  Matrix a = centre;
  Matrix gradient;
  double length = mu / static_cast<double>(a.rows());
  for (int step = 0; step < kGradientSteps; ++step, length *= 2) {
    const double value = objective(a, &gradient);
    for (int trial = 0; trial < kMostHalvings; ++trial, length /= 2) {
      Matrix next = project_columns(a - length * gradient);
      const bool falls =
          objective(next, nullptr) <= value + kArmijoFraction * gradient.cwiseProduct(next - a).sum();
      if (!falls) continue;
      a = std::move(next);
      break;
    }
  }
  return a;
}

/// The step for w and b: an SVM on A x.
void fit_classifier(const Bottleneck& problem, const BottleneckSettings& settings, BottleneckModel& model) {
  const DesignMatrix compressed = DesignMatrix::with_gram(row_products(problem.x(), model.a));
  HingeProblem svm{.blocks = {{.samples = &compressed, .penalty = settings.beta}}};
  for (int i = 0; i < problem.y().size(); ++i)
    svm.terms.push_back(
        {.margin = 1, .cost = settings.cost * problem.weights()[i], .first = i, .sign = problem.y()[i]});

  const HingeSolution solution = solve_hinge(svm, {.tolerance = 1e-5});
  model.w = solution.weights[0];
  model.b = solution.biases[0];
  model.summary.objective = problem.objective(model, settings);
  model.summary.outcome =
      std::isfinite(model.summary.objective) ? solution.summary.outcome : Summary::Outcome::not_finite;
}

/// The step for A.
void fit_compression(const Bottleneck& problem, const BottleneckSettings& settings, BottleneckModel& model) {
  constexpr int kFalmSteps = 10;
  constexpr int kMostFailures = 30;
  constexpr double kRelativeSmoothing = 0.1;  // The paper's sigma.

  const double smoothing =
      std::max(kRelativeSmoothing * model.w.cwiseAbs().maxCoeff() * problem.x().maxCoeff(), 1e-9);
  const MatrixObjective f = [&](const Matrix& a, Matrix* gradient) {
    return problem.information(a, settings.gamma, gradient);
  };
  const MatrixObjective g = [&](const Matrix& a, Matrix* gradient) {
    Vector slopes;
    const double value = problem.loss((problem.x() * (a.transpose() * model.w)).array() + model.b, settings.cost,
                                      smoothing, &slopes);
    if (gradient != nullptr) *gradient = model.w * (problem.x().transpose() * slopes).transpose();
    return value;
  };

  // The steps start at the inverse of f's curvature relative to KL, and halve whenever the objective rises.
  double mu = 1 / problem.mean().maxCoeff();
  double value = f(model.a, nullptr) + g(model.a, nullptr);
  double t = 1;
  Matrix extrapolated = model.a;
  Matrix gradient;
  int step = 0;
  int failures = 0;
  while (step < kFalmSteps && failures < kMostFailures) {
    g(extrapolated, &gradient);
    const Matrix a = proximal_step(f, gradient, extrapolated, mu);
    f(a, &gradient);
    const Matrix b = proximal_step(g, gradient, a, mu);
    const double next_value = f(b, nullptr) + g(b, nullptr);
    if (next_value > value) {
      // Drop the momentum first, and shorten the step only if there was none.
      ++failures;
      if (t == 1) mu /= 2;
      t = 1;
      extrapolated = model.a;
      continue;
    }

    const double next_t = (1 + std::sqrt(1 + 4 * t * t)) / 2;
    extrapolated = project_columns(b + (t - 1) / next_t * (b - model.a));
    model.a = b;
    value = next_value;
    t = next_t;
    ++step;
  }
}

}  // namespace

BottleneckModel solve_by_falm(const Bottleneck& problem, const BottleneckSettings& settings,
                              const FalmOptions& options) {
  // Equal columns would make A x constant, so the start is random.
  Random random(options.seed);
  BottleneckModel model{
      .a = Matrix::NullaryExpr(options.rows, problem.x().cols(), [&] { return random.uniform(0.01, 1); })};
  model.a *= model.a.colwise().sum().cwiseInverse().eval().asDiagonal();
  fit_classifier(problem, settings, model);

  BottleneckModel best = model;
  for (int round = 1; round <= options.rounds; ++round) {
    fit_compression(problem, settings, model);
    fit_classifier(problem, settings, model);
    if (model.summary.objective < best.summary.objective) best = model;
    if (options.on_round) options.on_round(model);
  }

  best.summary.iterations = options.rounds;
  // The paper's algorithm is a fixed number of rounds, so it has converged if its SVM has, unless it broke down.
  if (!std::isfinite(model.summary.objective)) best.summary.outcome = Summary::Outcome::not_finite;
  return best;
}

}  // namespace lupi
