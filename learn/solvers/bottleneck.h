#pragma once

#include "learn/algebra.h"
#include "learn/solvers/lbfgs.h"

namespace lupi {

/// The d x d* matrix F, with columns that sum to 1, that minimises KL(X || F X*) over paired histograms, by
/// multiplicative updates.
Matrix fit_translation(const Matrix& x, const Matrix& twins, int iterations = 15);

struct BottleneckSettings {
  double cost = 1;  ///< C
  double beta = 1;
  double gamma = 0.3;
};

struct BottleneckModel {
  Matrix a{};  ///< m x d, with columns that sum to 1.
  Vector w{};
  double b = 0;
  Summary summary{};

  /// The weights on x itself.
  Vector direction() const { return a.transpose() * w; }
};

/// LMIBPI, on histograms x and x* (Motiian, Piccirilli, Adjeroh and Doretto 2016):
///
///   minimise over A, w, b:   I(A; X) - gamma I(AF; X*) + (beta / 2) |w|^2 + (C / N) loss
///
///   loss    = sum_n weight_n hinge(y_n (<w, A x_n> + b))
///   I(A; X) = mean_n sum_ij A_ij x_nj log(A_ij / (A x_n)_i)
///
/// The columns of A are non-negative and sum to 1, and F is the `translation`. The problem is not convex.
///
/// It keeps references to the matrices. `twins` has a row for each sample that has one, and may be empty.
class Bottleneck {
 public:
  /// The default limit on the rows of A in `solve`. The optimum usually has two.
  static constexpr Index kMostRows = 32;

  Bottleneck(const Matrix& x, const Matrix& twins, const Matrix& translation, Vector y, const Vector& weights);

  /// The two information terms. Gradients here are exact up to a constant in each column, which the constraint on A
  /// makes irrelevant.
  double information(const Matrix& a, double gamma, Matrix* gradient = nullptr) const;

  /// The last term at decision values f, with the hinge quadratic up to `smoothing`. Sets its slope in each f_n.
  double loss(const Vector& f, double cost, double smoothing, Vector* slopes = nullptr) const;

  /// The whole objective, with the plain hinge.
  double objective(const BottleneckModel& model, const BottleneckSettings& settings) const;

  /// The smoothed objective as a function of unconstrained variables: softmax logits for A, then w, then b.
  Objective joint_objective(Index rows, const BottleneckSettings& settings, double smoothing) const;

  /// Half the distance between the class means, with column j weighted by 1 / mean x_j.
  double separation() const;

  /// A start with two rows, along the difference of the class means.
  BottleneckModel start(const BottleneckSettings& settings) const;

  /// Minimises over everything at once by L-BFGS.
  BottleneckModel refine(const BottleneckModel& from, const BottleneckSettings& settings, double smoothing,
                         const LbfgsOptions& options) const;

  /// The fast solver. It starts at two rows, adds more while the objective falls, and then sharpens the hinge.
  BottleneckModel solve(const BottleneckSettings& settings, Index most_rows = kMostRows) const;

  const Matrix& x() const { return x_; }
  const Vector& y() const { return y_; }
  const Vector& weights() const { return weights_; }
  const Vector& mean() const { return mean_; }

 private:
  struct Scales;
  Scales scales(const BottleneckSettings& settings, double smoothing) const;
  double privileged_information(const Matrix& a, double gamma, Matrix* gradient) const;
  Vector class_gap() const;
  BottleneckModel unstick(BottleneckModel model, const BottleneckSettings& settings) const;

  const Matrix& x_;
  const Matrix& twins_;
  const Matrix& translation_;
  Vector y_;
  Vector weights_;  ///< They sum to 1.
  Vector mean_;
  Vector twin_mean_;
};

struct FalmOptions {
  Index rows = 50;  ///< The least m of the paper's grid.
  int rounds = 10;
  std::uint64_t seed = 0;
  std::function<void(const BottleneckModel&)> on_round{};
};

/// The paper's solver: an SVM for (w, b), alternating with the fast alternating linearisation method for A.
BottleneckModel solve_by_falm(const Bottleneck& problem, const BottleneckSettings& settings,
                              const FalmOptions& options);

}  // namespace lupi
