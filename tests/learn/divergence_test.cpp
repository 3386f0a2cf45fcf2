#include "learn/solvers/divergence.h"

#include "tests/support.h"

namespace lupi {
namespace {

using DivergenceKind = DivergenceOptions::Kind;

double double_sum(const Distribution& a, const Distribution& b, const DivergenceOptions& options) {
  double total = 0;
  for (Index i = 0; i < a.values.size(); ++i) {
    for (Index j = 0; j < b.values.size(); ++j) {
      const double gap = a.values[i] - b.values[j];
      const double k = options.kind == DivergenceKind::gaussian    ? std::exp(-gap * gap / options.width)
                       : options.kind == DivergenceKind::laplacian ? std::exp(-std::abs(gap) / options.width)
                                                                   : std::pow(1 + a.values[i] * b.values[j], 2);
      total += a.weights[i] * b.weights[j] * k;
    }
  }
  return total;
}

}  // namespace

TEST_CASE("linear-time MMD equals the double sum") {
  const DivergenceOptions options{
      GENERATE(DivergenceKind::gaussian, DivergenceKind::laplacian, DivergenceKind::polynomial),
      GENERATE(0.5, 10.0)};
  Random random(2);
  const Distribution target = Distribution::uniform(normal_matrix(70, 1, random));
  Divergence divergence(target, options);
  for (const double spread : {0.0, 0.1, 1.0, 8.0, 1e4}) {
    Distribution own = Distribution::uniform(1 + spread * normal_matrix(50, 1, random).array());
    own.weights.head(2) << 0.035, 0.005;
    Vector gradient;
    const double expected =
        double_sum(own, own, options) - 2 * double_sum(own, target, options) + double_sum(target, target, options);
    CHECK(divergence(own, gradient) == Approx(expected).epsilon(1e-9).margin(1e-11));
  }
}

TEST_CASE("the SVM MMD objective passes a numerical gradient check") {
  const DivergenceKind kind =
      GENERATE(DivergenceKind::gaussian, DivergenceKind::laplacian, DivergenceKind::polynomial, DivergenceKind::kl);
  Random random(4);
  const Matrix x = normal_matrix(30, 6, random);
  const std::vector<Teacher> teachers{{Distribution::uniform(normal_matrix(20, 1, random)), 0.7},
                                      {Distribution::uniform(Vector::Zero(1)), 0.3}};
  MmdObjective objective(x, Vector::Ones(30), x.col(0).cwiseSign(), Vector::LinSpaced(30, 1, 2), teachers, {kind});
  CHECK(gradient_error([&](const Vector& w, Vector& gradient) { return objective(w, 50, gradient); },
                       normal_matrix(6, 1, random)) < 1e-6);
}

TEST_CASE("MMD regression recovers a line from a teacher's residuals") {
  Random random(5);
  const Matrix x = normal_matrix(200, 3, random);
  const Eigen::Vector3d truth(0.8, -0.5, 0);
  const Vector y = (x * truth + 0.1 * normal_matrix(200, 1, random)).array() + 4;
  const MmdRegression fit =
      fit_mmd_regression(x, y, {{Distribution::uniform(0.1 * normal_matrix(80, 1, random))}}, {.cost = 1e7});
  CHECK(fit.summary.converged());
  CHECK((fit.weights - truth).norm() < 0.1);
  CHECK(fit.bias == Approx(4).margin(0.05));
}

TEST_CASE("L-BFGS converges at a minimum, also where only rounding is left to gain") {
  const double floor = GENERATE(0.0, 1.0, 1e9);
  const Objective rosenbrock = [&](const Vector& p, Vector& gradient) {
    const double valley = p[1] - p[0] * p[0];
    gradient << 2 * (p[0] - 1) - 400 * p[0] * valley, 200 * valley;
    return floor + (p[0] - 1) * (p[0] - 1) + 100 * valley * valley;
  };
  Vector point = Vector::Constant(2, GENERATE(-1.5, 1.0));
  CHECK(minimise(rosenbrock, point, {.tolerance = 0}).converged());
  CHECK((point.array() - 1).abs().maxCoeff() < 1e-2);
}

TEST_CASE("L-BFGS does not converge on a wrong gradient, or against NaN") {
  using enum Summary::Outcome;
  const auto outcome = [](const Objective& objective) {
    Vector point = Vector::Ones(3);
    const Summary summary = minimise(objective, point);
    CHECK(point.allFinite());
    return summary.outcome;
  };
  CHECK(outcome([](const Vector& p, Vector& gradient) {
          gradient = -2 * p;
          return p.squaredNorm();
        }) == line_search_failed);

  // The minimum is at 0, and the start at 1: the wall is on the way, at the start, or behind it.
  const double wall = GENERATE(0.5, 1.0, 2.0);
  CHECK(outcome([&](const Vector& p, Vector& gradient) {
          gradient = 2 * p;
          return p[0] < wall ? std::nan("") : p.squaredNorm();
        }) == not_finite);
  CHECK(outcome([&](const Vector& p, Vector& gradient) {
          gradient = (p[0] < wall ? std::nan("") : 2) * p;
          return p.squaredNorm();
        }) == not_finite);
}

}  // namespace lupi
