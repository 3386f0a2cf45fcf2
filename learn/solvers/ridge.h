#pragma once

#include "learn/coordinates.h"

namespace lupi {

/// Weighted ridge regression with a free bias, factorised once for any targets:
///
///   minimise  sum_i weight_i |W' x_i + b - t_i|^2 + penalty |W|^2
///
/// It works in the samples or in the dimensions, whichever are fewer.
class Ridge {
 public:
  Ridge(const Matrix& x, const Vector& weights, double penalty);

  LinearModel fit(const Matrix& targets) const;

  /// Each sample's prediction by the fit that leaves it out, in closed form.
  Matrix leave_one_out(const Matrix& targets) const;

 private:
  Vector fractions_;  ///< The weights, scaled to sum to 1.
  Vector roots_;      ///< Of the weights.
  RowVector mean_;
  Matrix scaled_;  ///< Centred rows times the roots of their weights.
  bool dual_;
  double penalty_;
  Cholesky factor_;
  Matrix whitened_;  ///< Q: the hat matrix of the scaled rows is Q Q', or in the dual I - penalty Q Q'.
  Vector leverage_;
};

/// How much better a linear model explains some targets than noise does: the log of the ratio of their marginal
/// likelihoods, at the best ridge penalty. It needs no held-out samples, so it works from two labels a class.
struct Evidence {
  double log_ratio = 0;
  double penalty = 1;
};

Evidence linear_evidence(const Matrix& x, const Matrix& targets);

}  // namespace lupi
