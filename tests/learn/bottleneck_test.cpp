#include "learn/solvers/bottleneck.h"

#include "tests/support.h"

namespace lupi {
namespace {

/// Paired histograms of two classes; the higher the inverse temperature, the fewer bins hold a sample's mass.
struct Histograms {
  Histograms(std::uint64_t seed, double inverse_temperature) {
    Random random(seed);
    y = Vector::NullaryExpr(40, [](Index i) { return i % 2 == 0 ? 1.0 : -1.0; });
    Matrix logits = normal_matrix(40, 20, random);
    logits += 0.4 * y * normal_matrix(1, 20, random);
    x = softmax_rows(inverse_temperature * logits);
    twins = softmax_rows(inverse_temperature * (logits.topLeftCorner(30, 8) + 0.5 * normal_matrix(30, 8, random)));
    translation = fit_translation(x.topRows(30), twins);
  }

  Bottleneck problem() const { return {x, twins, translation, y, Vector::Ones(40)}; }

  Matrix x, twins, translation;
  Vector y;
};

double information_by_definition(const Matrix& a, const Matrix& x) {
  double total = 0;
  for (Index n = 0; n < x.rows(); ++n) {
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = 0; j < a.cols(); ++j) total += a(i, j) * x(n, j) * std::log(a(i, j) / a.row(i).dot(x.row(n)));
    }
  }
  return total / static_cast<double>(x.rows());
}

}  // namespace

TEST_CASE("the information terms equal their definition") {
  const Histograms data(1, 1);
  Random random(1);
  const Matrix a = softmax_rows(normal_matrix(20, GENERATE(2, 5), random)).transpose();
  const double expected =
      information_by_definition(a, data.x) - 0.3 * information_by_definition(a * data.translation, data.twins);
  CHECK(data.problem().information(a, 0.3) == Approx(expected).epsilon(1e-9));
}

TEST_CASE("the translation has stochastic columns, and each update lowers its divergence") {
  const Histograms data(2, 1);
  double before = HUGE_VAL;
  for (int iterations = 0; iterations < 6; ++iterations) {
    const Matrix f = fit_translation(data.x.topRows(30), data.twins, iterations);
    const double divergence =
        (data.x.topRows(30).array() * (data.x.topRows(30).array() / row_products(data.twins, f).array()).log())
            .sum();
    CHECK(f.colwise().sum().isOnes(1e-12));
    CHECK(divergence < std::exchange(before, divergence));
  }
}

TEST_CASE("the LMIBPI objective passes a numerical gradient check") {
  const Histograms data(3, 1);
  const Index rows = GENERATE(2, 4);
  Random random(3);
  const Bottleneck problem = data.problem();
  CHECK(gradient_error(problem.joint_objective(rows, {2, 0.01, 0.3}, 0.1),
                       0.1 * normal_matrix(rows * 21 + 1, 1, random)) < 1e-5);
}

TEST_CASE("the fast solver's objective is within 1% of FALM's, or below it") {
  const int seed = GENERATE(range(0, 33));
  const Histograms data(seed, seed % 2 == 0 ? 0.7 : 5);
  const Bottleneck problem = data.problem();
  const BottleneckSettings settings{std::array{1.0, 10.0, 100.0}[seed % 3],
                                    std::array{1e-3, 1e-2, 1e-1, 1e-3, 1.0}[seed % 5], 0.3};
  const BottleneckModel paper = solve_by_falm(problem, settings, {});
  CAPTURE(seed);
  CHECK(paper.a.colwise().sum().isOnes(1e-9));
  CHECK(problem.objective(problem.solve(settings), settings) <= 1.01 * problem.objective(paper, settings));
}

TEST_CASE("FALM converges on a sound problem, and not on NaN") {
  const Histograms data(1, 1);
  CHECK(solve_by_falm(data.problem(), {.gamma = 0.3}, {.rows = 2, .rounds = 2}).summary.converged());
  CHECK_FALSE(solve_by_falm(data.problem(), {.gamma = std::nan("")}, {.rows = 2, .rounds = 2}).summary.converged());
}

}  // namespace lupi
