#include "learn/solvers/ridge.h"

#include "core/random.h"

namespace lupi {

Ridge::Ridge(const Matrix& x, const Vector& weights, double penalty)
    : fractions_(weights / weights.sum()),
      roots_(weights.cwiseSqrt()),
      mean_(fractions_.transpose() * x),
      scaled_(roots_.asDiagonal() * (x.rowwise() - mean_)),
      dual_(x.rows() < x.cols()),
      penalty_(penalty),
      factor_(dual_ ? gram(scaled_) : scatter(scaled_), penalty),
      whitened_(factor_.whiten(dual_ ? Matrix::Identity(x.rows(), x.rows()) : scaled_)),
      leverage_(whitened_.rowwise().squaredNorm()) {
  if (dual_) leverage_ = 1 - penalty * leverage_.array();
  leverage_ += fractions_;
}

LinearModel Ridge::fit(const Matrix& targets) const {
  const RowVector mean = fractions_.transpose() * targets;
  const Matrix scaled = roots_.asDiagonal() * (targets.rowwise() - mean);
  const Matrix w =
      dual_ ? column_products(scaled_, factor_.solve(scaled)) : factor_.solve(column_products(scaled_, scaled));
  return {.weights = w, .bias = mean - product(mean_, w)};
}

Matrix Ridge::leave_one_out(const Matrix& targets) const {
  const RowVector mean = fractions_.transpose() * targets;
  const Matrix scaled = roots_.asDiagonal() * (targets.rowwise() - mean);
  const Matrix projected = product(whitened_, column_products(whitened_, scaled));
  const Matrix residuals = dual_ ? Matrix(penalty_ * projected) : Matrix(scaled - projected);
  return targets -
         ((1 - leverage_.array()).max(1e-12) * roots_.array()).inverse().matrix().asDiagonal() * residuals;
}

// With K the Gram matrix of the centred rows and the noise level profiled out, the log-likelihood of k centred
// targets T is  -k/2 ((n - 1) log tr T' (K / penalty + I)^-1 T + log det (K / penalty + I)).
Evidence linear_evidence(const Matrix& x, const Matrix& targets) {
  constexpr std::size_t kMostSamples = 300;  // Each penalty takes a factorisation of this size.
  constexpr std::array kPenalties{0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0};  // For rows with a spread of 1.

  const Indices rows = Random(0).sample(all_indices(x.rows()), kMostSamples);
  const Matrix own = take(x, rows);
  const Matrix products = gram(own.rowwise() - own.colwise().mean());
  Matrix centred = take(targets, rows).transpose();
  centred.colwise() -= centred.rowwise().mean();

  Evidence best;
  double best_merit = -HUGE_VAL;
  if (centred.squaredNorm() == 0) return best;
  for (const double penalty : kPenalties) {
    const Cholesky factor(products / penalty, 1);
    const double fit = std::log(factor.whiten(centred).squaredNorm() / centred.squaredNorm());
    const double log_ratio =
        -static_cast<double>(targets.cols() - 1) / 2 *
        (static_cast<double>(own.rows() - 1) * fit + 2 * factor.factor().diagonal().array().log().sum());
    best.log_ratio = std::max(best.log_ratio, log_ratio);

    // A prior around 1 decides where the labels say little.
    const double merit = log_ratio - std::pow(std::log(penalty), 2);
    if (merit > best_merit) {
      best_merit = merit;
      best.penalty = penalty;
    }
  }
  return best;
}

}  // namespace lupi
