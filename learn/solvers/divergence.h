#pragma once

#include <map>
#include <string>
#include <vector>

#include "learn/solvers/lbfgs.h"

namespace lupi {

/// Scalars with weights that sum to 1.
struct Distribution {
  Vector values;
  Vector weights;

  static Distribution uniform(const Vector& values);
};

struct DivergenceOptions {
  enum class Kind {
    gaussian,    ///< MMD with k = exp(-(a - b)^2 / width)
    laplacian,   ///< MMD with k = exp(-|a - b| / width)
    polynomial,  ///< MMD with k = (1 + a b)^2
    kl,          ///< KL(N(target) || N(values)), each variance raised by 0.01 so that a single value has one
  };

  Kind kind = Kind::gaussian;
  double width = 10;

  bool operator==(const DivergenceOptions&) const = default;
};

/// How far a distribution of scalars is from a fixed one. MMD = mean k(d, d) - 2 mean k(d, d*) + mean k(d*, d*),
/// with the diagonals included. Every kind takes linear time, the Laplacian after a sort.
class Divergence {
 public:
  Divergence(Distribution target, const DivergenceOptions& options);

  /// Also sets the gradient with respect to the values.
  double operator()(const Distribution& own, Vector& gradient);

 private:
  double gaussian(const Distribution& own, Vector& gradient);

  Distribution target_;
  DivergenceOptions options_;
  /// The target's Fourier coefficients, for each period used so far.
  std::map<int, Eigen::ArrayX2d> target_series_;
};

struct MmdOptions {
  double cost = 100;  ///< C
  DivergenceOptions divergence{};
  LbfgsOptions solver{};
};

/// A teacher's deviations, and the weight of its term.
struct Teacher {
  Distribution deviations;
  double weight = 1;
};

/// SVM MMD: fit w so that its errors are distributed like the teachers'.
///
///   minimise  |w|^2 + C sum_t weight_t MMD(d, d*_t),   d_i = offset_i - slope_i <w, x_i>
///
/// To classify, offset = 1 and slope = y; to regress, offset = y and slope = 1, which makes d the residuals.
/// Sharmanska and Quadrianto 2016, algorithm 1. Not convex: the result depends on the start.
class MmdObjective {
 public:
  MmdObjective(const Matrix& x, Vector offsets, Vector slopes, const Vector& sample_weights,
               const std::vector<Teacher>& teachers, const DivergenceOptions& options);

  double operator()(const Vector& w, double cost, Vector& gradient);
  Summary minimise(Vector& w, double cost, const LbfgsOptions& options = {});

 private:
  const Matrix& x_;
  Vector offsets_;
  Vector slopes_;
  Distribution deviations_;
  std::vector<std::pair<Divergence, double>> terms_;
};

struct MmdRegression {
  Vector weights;
  double bias = 0;
  Summary summary;
};

/// Regression whose residuals are distributed like the teachers', on centred features and targets.
MmdRegression fit_mmd_regression(const Matrix& x, const Vector& y, const std::vector<Teacher>& teachers,
                                 const MmdOptions& options);

}  // namespace lupi
