#pragma once

#include "learn/space.h"

namespace lupi {

/// Weighted ridge regression with a free bias, factorised once for any targets:
///
///   minimise  sum_i weight_i |W' x_i + b - t_i|^2 + penalty |W|^2
///
/// It works in the samples or in the dimensions, whichever are fewer.
class Ridge {
 public:
  Ridge(const Matrix& x, const Vector& weights, double penalty);

  Linear fit(const Matrix& targets) const;

  /// Each sample's prediction by the fit that leaves it out, in closed form.
  Matrix leave_one_out(const Matrix& targets) const;

 private:
  Vector weights_;
  Vector roots_;
  RowVector mean_;
  Matrix scaled_;  ///< Centred rows times the roots of their weights.
  bool dual_;
  double penalty_;
  Cholesky factor_;
};

}  // namespace lupi
