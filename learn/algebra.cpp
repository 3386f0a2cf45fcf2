#include "learn/algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "core/error.h"

namespace lupi {
namespace {

template <class Factor>
Matrix symmetric_product(const Factor& a) {
  Matrix result = Matrix::Zero(a.rows(), a.rows());
  if (a.size() > 0) result.selfadjointView<Eigen::Lower>().rankUpdate(a);
  result.triangularView<Eigen::StrictlyUpper>() = result.transpose();
  return result;
}

}  // namespace

Matrix product(const MatrixRef& a, const MatrixRef& b) { return a * b; }
Matrix row_products(const MatrixRef& a, const MatrixRef& b) { return a * b.transpose(); }
Matrix column_products(const MatrixRef& a, const MatrixRef& b) { return a.transpose() * b; }
Matrix gram(const MatrixRef& a) { return symmetric_product(a); }
Matrix scatter(const MatrixRef& a) { return symmetric_product(a.transpose()); }

Cholesky::Cholesky(const Matrix& symmetric, double ridge) {
  constexpr int kMostRetries = 12;  // Each raises the ridge tenfold, from rounding's size to that of the matrix.
  constexpr double kRelativeRounding = 1e-14;
  constexpr double kLeastRidge = 1e-100;  // For a matrix of zeros.

  for (int retries = 0;; ++retries) {
    lower_ = symmetric;
    lower_.diagonal().array() += ridge;
    const Eigen::LLT<Eigen::Ref<Matrix>> in_place(lower_);
    if (in_place.info() == Eigen::Success) break;
    if (retries == kMostRetries) fail("a matrix cannot be factorised; are the features finite?");
    ridge = std::max({10 * ridge, kRelativeRounding * symmetric.diagonal().maxCoeff(), kLeastRidge});
  }
  lower_.triangularView<Eigen::StrictlyUpper>().setZero();
}

Matrix Cholesky::solve(Matrix b) const {
  lower_.triangularView<Eigen::Lower>().solveInPlace(b);
  return solve_transposed(std::move(b));
}

Vector Cholesky::solve_vector(Vector b) const {
  for (Index i = 0; i < b.size(); ++i) b[i] = (b[i] - lower_.row(i).head(i).dot(b.head(i))) / lower_(i, i);
  for (Index i = b.size() - 1; i >= 0; --i) {
    b[i] /= lower_(i, i);
    b.head(i) -= b[i] * lower_.row(i).head(i).transpose();
  }
  return b;
}

Matrix Cholesky::solve_transposed(Matrix b) const {
  lower_.transpose().triangularView<Eigen::Upper>().solveInPlace(b);
  return b;
}

Matrix Cholesky::whiten(Matrix rows) const {
  lower_.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(rows);
  return rows;
}

Spectrum symmetric_spectrum(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  return {.values = solver.eigenvalues().reverse(), .vectors = solver.eigenvectors().rowwise().reverse()};
}

Matrix softmax_rows(Matrix scores) {
  for (auto row : scores.rowwise()) row.array() -= row.maxCoeff();
  scores = scores.array().max(kLeastLogit).exp();
  for (auto row : scores.rowwise()) row /= row.sum();
  return scores;
}

Indices row_argmax(const Matrix& scores) {
  Indices best(scores.rows());
  for (Index i = 0; i < scores.rows(); ++i) scores.row(i).maxCoeff(&best[i]);
  return best;
}

}  // namespace lupi
