#include "learn/coordinates.h"

#include "core/random.h"

namespace lupi {
namespace {

Matrix choose_landmarks(const Matrix& rows, Index most) {
  return rows.rows() <= most ? rows : take(rows, Random(0).sample(all_indices(rows.rows()), most));
}

/// Whether the features are histograms already, and can serve as such without the logistic map.
bool keeps_own_histograms(const FeatureMatrix& samples, const CoordinateOptions& options) {
  return options.as_histograms && holds_only_histograms(samples.layout) && options.kernel == Kernel::linear &&
         (options.literal || samples.x.cols() <= kWidestHistogram);
}

Scaling scaling_for(const CoordinateOptions& options, bool own_histograms) {
  if (own_histograms || options.kernel == Kernel::intersection || options.kernel == Kernel::chi2)
    return Scaling::additive;
  // The RBF kernel has a fixed width, which suits only the standard scale.
  return options.literal && options.kernel != Kernel::rbf ? Scaling::literal : Scaling::standard;
}

}  // namespace

DesignMatrix DesignMatrix::with_gram(Matrix coordinates) {
  Matrix products = coordinates.rows() <= kMostLandmarks ? lupi::gram(coordinates) : Matrix();
  return {.z = std::move(coordinates), .gram = std::move(products)};
}

DesignMatrix DesignMatrix::rows(const RowNumbers& which) const {
  if (gram.size() == 0) return with_gram(take(z, which));
  return {.z = take(z, which), .gram = gram(which, which)};
}

KernelCoordinates::KernelCoordinates(const FeatureMatrix& samples, const CoordinateOptions& options) {
  const bool own_histograms = keeps_own_histograms(samples, options);
  auto [map, rows] = fit_normalisation(samples, scaling_for(options, own_histograms));
  map_ = std::move(map);
  map_.kernel = options.kernel;

  const bool linear = options.kernel == Kernel::linear;
  if (own_histograms) {
    design_.z = std::move(rows);
  } else if (options.as_histograms) {
    use_logistic_map(std::move(rows), options.kernel);
  } else if (linear && (rows.cols() <= rows.rows() || rows.rows() > kMostLandmarks)) {
    design_ = DesignMatrix::with_gram(std::move(rows));
  } else {
    use_gram_factor(std::move(rows), options.kernel);
  }

  centre_ = RowVector::Zero(design_.z.cols());
  if (!linear && !options.literal && !options.as_histograms) centre_and_scale();
}

void KernelCoordinates::use_logistic_map(Matrix rows, Kernel kernel) {
  map_.landmarks = choose_landmarks(rows, kMostLogisticColumns);

  // A landmark's own entry ends up about e times a typical one: neither uniform nor one-hot.
  const Matrix values = kernel_values(kernel, map_.landmarks, map_.landmarks);
  map_.logistic_scale = 1 / std::max(values.diagonal().mean() - values.mean(), 1e-12);
  design_.z = map_.expand(std::move(rows));
}

// Exact where every sample can be a landmark, and Nystrom's approximation where there are more.
void KernelCoordinates::use_gram_factor(Matrix rows, Kernel kernel) {
  constexpr double kRelativeJitter = 1e-10;  // Equal samples make the Gram matrix singular.
  const bool exact = rows.rows() <= kMostLandmarks;
  Matrix landmarks;
  if (exact) {
    landmarks.swap(rows);
  } else {
    landmarks = choose_landmarks(rows, kMostLandmarks);
  }

  Matrix products = kernel_values(kernel, landmarks, landmarks);
  factor_.emplace(products, kRelativeJitter * products.diagonal().mean());
  if (exact) {
    design_ = {.z = factor_->factor(), .gram = std::move(products)};
  } else {
    design_ = {.z = factor_->whiten(kernel_values(kernel, rows, landmarks))};
  }

  // A linear model lifts to plain weights, so it need not carry the landmarks.
  if (kernel == Kernel::linear) {
    basis_ = std::move(landmarks);
  } else {
    map_.landmarks = std::move(landmarks);
  }
}

void KernelCoordinates::centre_and_scale() {
  constexpr double kLeastSpread = 1e-8;  // Anything less is the jitter, on samples that are all equal.
  centre_ = design_.z.colwise().mean();
  design_.z.rowwise() -= centre_;
  const double spread = design_.z.squaredNorm() / static_cast<double>(design_.z.rows());
  scale_ = spread > kLeastSpread ? 1 / std::sqrt(spread) : 1;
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
  model.terms.push_back({.map = map_, .weights = std::move(lifted), .on_twin = on_twin});
}

Model KernelCoordinates::lift(const LinearModel& linear) const {
  Model model{.terms = {}, .bias = linear.bias};
  lift(linear.weights, /*on_twin=*/false, model);
  return model;
}

}  // namespace lupi
