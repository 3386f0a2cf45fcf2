#pragma once

#include <optional>

#include "learn/feature_map.h"
#include "learn/indices.h"

namespace lupi {

/// No matrix with a row and a column for each sample is formed above this many, and no more landmarks are kept.
inline constexpr Index kMostLandmarks = 2000;

/// Wider histograms, such as pyramids, go through the logistic map, which has a column for each sample instead.
inline constexpr Index kWidestHistogram = 1000;
inline constexpr Index kMostLogisticColumns = 500;

/// Samples' coordinates, with their inner products where those are few enough to keep.
struct DesignMatrix {
  Matrix z;
  Matrix gram{};

  static DesignMatrix with_gram(Matrix coordinates);
  DesignMatrix rows(const Indices& which) const;
};

/// A linear model in some coordinates, with a column for each class.
struct LinearModel {
  Matrix weights;
  RowVector bias;

  Matrix scores(const MatrixRef& z) const { return product(z, weights).rowwise() + bias; }
};

struct CoordinateOptions {
  Kernel kernel = Kernel::linear;
  bool literal = false;  ///< The papers' scale, in place of coordinates that are centred and have a spread of 1.
  bool as_histograms = false;  ///< Coordinates that are positive and sum to 1, by the logistic map where need be.

  auto operator<=>(const CoordinateOptions&) const = default;
};

/// Coordinates for some samples in which every kernel is linear, and which are no more than the samples are:
/// the weights of each method here lie in the samples' span, so the Cholesky factor of the Gram matrix serves.
class KernelCoordinates {
 public:
  KernelCoordinates(const FeatureMatrix& samples, const CoordinateOptions& options);

  const FeatureMap& map() const { return map_; }
  const DesignMatrix& design() const { return design_; }
  const Matrix& z() const { return design_.z; }

  /// The coordinates of other samples.
  Matrix project(const Features& raw) const;

  /// Adds a linear model in these coordinates to a model on raw features.
  void lift(const MatrixRef& weights, bool on_twin, Model& model) const;
  Model lift(const LinearModel& linear) const;

 private:
  void use_histograms(Matrix rows, const CoordinateOptions& options);
  void centre();

  FeatureMap map_;
  Matrix basis_;  ///< The rows that a linear kernel's coordinates span, if they replace the features.
  std::optional<Cholesky> factor_;
  RowVector centre_;
  double scale_ = 1;
  DesignMatrix design_;
};

}  // namespace lupi
