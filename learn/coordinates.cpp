#include "learn/coordinates.h"

#include "core/random.h"

namespace lupi {
namespace {

Matrix choose_landmarks(const Matrix& rows, Index most) {
  return rows.rows() <= most ? rows : take(rows, Random(0).sample(all_indices(rows.rows()), most));
}

}  // namespace

DesignMatrix DesignMatrix::with_gram(Matrix coordinates) {
  Matrix products = coordinates.rows() <= kMostLandmarks ? lupi::gram(coordinates) : Matrix();
  return {std::move(coordinates), std::move(products)};
}

DesignMatrix DesignMatrix::rows(const Indices& which) const {
  if (gram.size() == 0) return with_gram(take(z, which));
  return {take(z, which), gram(which, which)};
}

KernelCoordinates::KernelCoordinates(const FeatureMatrix& samples, const CoordinateOptions& options) {
  const bool histograms = holds_only_histograms(samples.layout);
  const bool additive = options.kernel == Kernel::intersection || options.kernel == Kernel::chi2;
  const bool keep_shares = options.as_histograms && histograms && options.kernel == Kernel::linear &&
                           (options.literal || samples.x.cols() <= kWidestHistogram);
  const bool literal = options.literal && options.kernel != Kernel::rbf;
  auto [map, rows] = fit_normalisation(samples, additive || keep_shares ? Scaling::additive
                                                : literal               ? Scaling::literal
                                                                        : Scaling::standard);
  map_ = std::move(map);
  map_.kernel = options.kernel;
  const Index count = rows.rows();

  if (keep_shares) {
    design_.z = std::move(rows);
  } else if (options.as_histograms) {
    use_histograms(std::move(rows), options);
  } else if (options.kernel == Kernel::linear && (rows.cols() <= count || count > kMostLandmarks)) {
    design_ = DesignMatrix::with_gram(std::move(rows));
  } else {
    Matrix landmarks;
    if (count <= kMostLandmarks) {
      landmarks.swap(rows);
    } else {
      landmarks = choose_landmarks(rows, kMostLandmarks);
    }
    Matrix products = kernel_values(options.kernel, landmarks, landmarks);
    factor_.emplace(products, 1e-10 * products.diagonal().mean());
    design_ = count <= kMostLandmarks
                  ? DesignMatrix{factor_->factor(), std::move(products)}
                  : DesignMatrix{factor_->whiten(kernel_values(options.kernel, rows, landmarks))};
    (options.kernel == Kernel::linear ? basis_ : map_.landmarks) = std::move(landmarks);
  }
  centre_ = RowVector::Zero(design_.z.cols());
  if (options.kernel != Kernel::linear && !options.literal && !options.as_histograms) centre();
}

void KernelCoordinates::use_histograms(Matrix rows, const CoordinateOptions& options) {
  map_.landmarks = choose_landmarks(rows, kMostLogisticColumns);
  // A landmark's own entry ends up about e times a typical one: neither uniform nor one-hot.
  const Matrix values = kernel_values(options.kernel, map_.landmarks, map_.landmarks);
  map_.logistic_scale = 1 / std::max(values.diagonal().mean() - values.mean(), 1e-12);
  design_.z = map_.expand(std::move(rows));
}

void KernelCoordinates::centre() {
  centre_ = design_.z.colwise().mean();
  design_.z.rowwise() -= centre_;
  const double spread = design_.z.squaredNorm() / static_cast<double>(design_.z.rows());
  scale_ = spread > 1e-8 ? 1 / std::sqrt(spread) : 1;
  design_.z *= scale_;
  if (design_.gram.size() == 0) return;
  const RowVector means = design_.gram.colwise().mean();
  design_.gram =
      scale_ * scale_ * (((design_.gram.rowwise() - means).colwise() - means.transpose()).array() + means.mean());
}

Matrix KernelCoordinates::project(const Features& raw) const {
  Matrix rows = map_(raw);
  if (basis_.size() > 0) rows = row_products(rows, basis_);
  if (factor_) rows = factor_->whiten(std::move(rows));
  return scale_ * (rows.rowwise() - centre_);
}

void KernelCoordinates::lift(const MatrixRef& weights, bool on_twin, Model& model) const {
  Matrix lifted = scale_ * weights;
  model.bias -= product(centre_, lifted);
  if (factor_) lifted = factor_->solve_transposed(std::move(lifted));
  if (basis_.size() > 0) lifted = column_products(basis_, lifted);
  model.terms.push_back({map_, std::move(lifted), on_twin});
}

Model KernelCoordinates::lift(const LinearModel& linear) const {
  Model model{{}, linear.bias};
  lift(linear.weights, false, model);
  return model;
}

}  // namespace lupi
