#include "learn/methods/paired_hinge.h"
#include "learn/methods/ranking.h"
#include "learn/solvers/ridge.h"
#include "tests/support.h"

namespace lupi {

TEST_CASE("every hinge problem closes its duality gap") {
  Random random(GENERATE(range(0, 12)));
  const Index n = 12 + static_cast<Index>(random.below(40));
  Indices labels(n);
  for (Index i = 0; i < n; ++i) labels[i] = i % 3 == 0 ? 1 : 0;
  const BinaryTask task(labels, 1);
  Matrix x = normal_matrix(n, 2 + static_cast<Index>(random.below(60)), random);
  x.col(0) += task.y;
  const DesignMatrix samples = random.below(2) == 0 ? DesignMatrix::with_gram(x / 3) : DesignMatrix{x / 3};
  const Twins twins{DesignMatrix::with_gram(normal_matrix(n - 3, 5, random)), all_indices(n - 3)};
  const double cost = std::pow(10, random.uniform(-3, 3));
  for (const HingeProblem& problem :
       {svm_problem(samples, task, cost), svm_plus_problem(samples, twins, task, cost, 0.5),
        svm_2k_problem(samples, twins, task, cost, 0.3, 0.1), lir_problem(samples, twins, task, cost, 2),
        ranking_problem(samples, task, cost, Vector::Constant(n, std::nan("")))}) {
    const HingeSolution solution = solve_hinge(problem, {1e-9});
    CAPTURE(n, x.cols(), cost, problem.terms.size());
    CHECK(solution.summary.converged());
    CHECK(primal_objective(problem, solution) ==
          Approx(dual_objective(problem, solution.multipliers)).epsilon(1e-5));
  }
}

TEST_CASE("SMO and Newton's method reach one solution, from cold and warm starts") {
  Random random(GENERATE(range(0, 5)));
  Indices labels(40);
  for (int i = 0; i < 40; ++i) labels[i] = i % 2;
  const DesignMatrix samples = DesignMatrix::with_gram(normal_matrix(40, 35, random) / 5);
  HingeSolution warm;
  for (const double cost : {1.0, 30.0, 0.5}) {
    const HingeProblem problem = svm_problem(samples, BinaryTask(labels, 1), cost);
    warm = solve_hinge_by_smo(problem, {1e-9}, warm);
    CHECK((warm.weights[0] - solve_hinge_by_newton(problem, {1e-9}, {}).weights[0]).norm() < 1e-5);
  }
}

TEST_CASE("neither solver converges on NaN") {
  Random random(0);
  const DesignMatrix samples = DesignMatrix::with_gram(normal_matrix(6, 9, random));
  HingeProblem problem = svm_problem(samples, BinaryTask({0, 1, 0, 1, 0, 1}, 1), 1);
  problem.terms[GENERATE(0, 3, 5)].margin = std::nan("");
  CHECK_FALSE(solve_hinge_by_smo(problem, {}, {}).summary.converged());
  CHECK_FALSE(solve_hinge_by_newton(problem, {}, {}).summary.converged());
}

TEST_CASE("ridge's closed form equals refitting without each sample") {
  Random random(3);
  const Matrix x = normal_matrix(12, GENERATE(4, 30), random);
  const Matrix targets = normal_matrix(12, 3, random);
  const Vector weights = Vector::NullaryExpr(12, [&] { return random.uniform(0.5, 3); });
  const Matrix closed = Ridge(x, weights, 0.7).leave_one_out(targets);
  for (int left = 0; left < 12; ++left) {
    const Indices rest = indices_where(12, [&](int i) { return i != left; });
    const LinearModel refitted = Ridge(take(x, rest), take(weights, rest), 0.7).fit(take(targets, rest));
    CHECK((refitted.scores(x.row(left)) - closed.row(left)).norm() < 1e-9);
  }
}

}  // namespace lupi
