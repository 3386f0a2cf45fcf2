#include "learn/solvers/ridge.h"

namespace lupi {

Ridge::Ridge(const Matrix& x, const Vector& weights, double penalty)
    : weights_(weights),
      roots_(weights.cwiseSqrt()),
      mean_(weights.transpose() * x / weights.sum()),
      scaled_(roots_.asDiagonal() * (x.rowwise() - mean_)),
      dual_(x.rows() < x.cols()),
      penalty_(penalty),
      factor_(dual_ ? gram(scaled_) : scatter(scaled_), penalty) {}

Linear Ridge::fit(const Matrix& targets) const {
  const RowVector mean = weights_.transpose() * targets / weights_.sum();
  const Matrix scaled = roots_.asDiagonal() * (targets.rowwise() - mean);
  const Matrix w = dual_ ? column_products(scaled_, factor_.solve(scaled)) : factor_.solve(column_products(scaled_, scaled));
  return {w, mean - product(mean_, w)};
}

Matrix Ridge::leave_one_out(const Matrix& targets) const {
  const Index n = scaled_.rows();
  const Vector own = dual_ ? Vector(1 - penalty_ * factor_.whiten(Matrix::Identity(n, n)).rowwise().squaredNorm().array())
                           : Vector(factor_.whiten(scaled_).rowwise().squaredNorm());
  const Vector leverage = own + weights_ / weights_.sum();
  const Linear linear = fit(targets);
  const Matrix fitted = (roots_.cwiseInverse().asDiagonal() * product(scaled_, linear.weights)).rowwise() + linear.scores(mean_).row(0);
  return targets - (1 - leverage.array()).max(1e-12).inverse().matrix().asDiagonal() * (targets - fitted);
}

}  // namespace lupi
