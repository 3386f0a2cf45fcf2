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
  Matrix z{};
  Matrix gram{};  ///< Z Z', or empty.

  static DesignMatrix with_gram(Matrix coordinates);
  DesignMatrix rows(const RowNumbers& which) const;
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

/// The empirical kernel map of some samples: coordinates z whose inner products are the kernel's values, so that a
/// linear method on z is that method with the kernel. There are no more coordinates than samples. The weights of
/// every method here lie in the samples' span, so the Cholesky factor of the Gram matrix serves as z.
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
  void use_logistic_map(Matrix rows, Kernel kernel);
  void use_gram_factor(Matrix rows, Kernel kernel);
  void centre_and_scale();

  FeatureMap map_;
  Matrix basis_;  ///< The rows that a linear kernel's coordinates span, if they replace the features.
  std::optional<Cholesky> factor_;
  RowVector centre_;
  double scale_ = 1;
  DesignMatrix design_;
};

}  // namespace lupi
