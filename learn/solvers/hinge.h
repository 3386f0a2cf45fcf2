#pragma once

#include <limits>
#include <vector>

#include "learn/coordinates.h"
#include "learn/solvers/lbfgs.h"

namespace lupi {

/// The quadratic programme behind the SVM and its relatives. Each block b is a linear function on its own samples,
/// and s lists all of their values, block after block:
///
///   minimise   sum_b (penalty_b / 2) |w_b|^2  +  <linear, s>  +  sum_k cost_k max(0, margin_k - t_k)
///   where      s = (Z_1 w_1 + b_1, Z_2 w_2 + b_2, ...),   t_k = sign_k s[first_k] + other_sign_k s[other_k]
///
/// An infinite cost makes a term the constraint t_k >= margin_k.
struct HingeProblem {
  static constexpr double kConstraint = std::numeric_limits<double>::infinity();

  struct Block {
    const DesignMatrix* samples = nullptr;
    double penalty = 1;
  };

  struct Term {
    double margin = 1;
    double cost = 1;
    int first = 0;
    double sign = 1;
    int other = 0;
    double other_sign = 0;

    double of(const Vector& s) const { return sign * s[first] + other_sign * s[other]; }
  };

  std::vector<Block> blocks;
  std::vector<Term> terms{};
  Vector linear{};  ///< Empty for none.
};

struct HingeSolution {
  std::vector<Vector> weights;  ///< For each block.
  Vector biases;
  Vector multipliers;  ///< The dual variables, one for each term.
  Summary summary{};
};

struct HingeOptions {
  double tolerance = 1e-3;  ///< The largest violation of the optimality conditions, in units of margin.
};

/// `start` is the solution of a problem with the same terms, or empty.
HingeSolution solve_hinge(const HingeProblem& problem, const HingeOptions& options = {}, HingeSolution start = {});

/// s at a solution.
Vector hinge_scores(const HingeProblem& problem, const HingeSolution& solution);

/// The objective without the constraints, and the dual objective of the multipliers: the two meet at the optimum.
double primal_objective(const HingeProblem& problem, const HingeSolution& solution);
double dual_objective(const HingeProblem& problem, const Vector& multipliers);

/// The two ways to solve it, between which solve_hinge chooses. SMO needs one block with its Gram matrix, and one
/// finite term for each sample, in order.
HingeSolution solve_hinge_by_newton(const HingeProblem& problem, const HingeOptions& options,
                                    const HingeSolution& start);
HingeSolution solve_hinge_by_smo(const HingeProblem& problem, const HingeOptions& options,
                                 const HingeSolution& start);

/// Z' v, passing over the zeros of v.
Vector combine_rows(const Matrix& z, const Eigen::Ref<const Vector>& v);

}  // namespace lupi
