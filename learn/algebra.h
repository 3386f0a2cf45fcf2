#pragma once

#include "core/matrix.h"

namespace lupi {

// Eigen's large kernels, compiled once.

using MatrixRef = Eigen::Ref<const Matrix>;
using RowVector = Eigen::RowVectorXd;

Matrix product(const MatrixRef& a, const MatrixRef& b);          ///< A B
Matrix row_products(const MatrixRef& a, const MatrixRef& b);     ///< A B'
Matrix column_products(const MatrixRef& a, const MatrixRef& b);  ///< A' B
Matrix gram(const MatrixRef& a);                                 ///< A A'
Matrix scatter(const MatrixRef& a);                              ///< A' A

/// The factor L of a symmetric matrix plus `ridge` on its diagonal, with L L' equal to that sum.
class Cholesky {
 public:
  /// Raises the ridge as far as rounding makes necessary.
  explicit Cholesky(const Matrix& symmetric, double ridge = 0);

  const Matrix& factor() const { return lower_; }
  Matrix solve(Matrix b) const;             ///< (L L')^-1 B
  Vector solve_vector(Vector b) const;      ///< (L L')^-1 b
  Matrix solve_transposed(Matrix b) const;  ///< L'^-1 B
  Matrix whiten(Matrix rows) const;         ///< X L'^-1

 private:
  Matrix lower_;
};

struct Spectrum {
  Vector values;   ///< Descending.
  Matrix vectors;  ///< A column each.
};

Spectrum symmetric_spectrum(const Matrix& symmetric);

/// Logits further below the largest are raised to this, since numbers near underflow are slow to compute with.
inline constexpr double kLeastLogit = -600;

/// exp of each row, scaled to sum to 1.
Matrix softmax_rows(Matrix scores);

}  // namespace lupi
