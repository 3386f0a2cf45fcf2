// Sequential minimal optimisation with second-order selection (Fan, Chen and Lin 2005, WSS 2), in the signed
// variables v_i = sign_i multiplier_i:
//
//   maximise  sum_i sign_i margin_i v_i - v' K v / (2 penalty),   with  sum v = 0  and each v_i in its box.

#include "learn/solvers/hinge.h"

namespace lupi {
namespace {

using Eigen::ArrayXd;

/// Beyond any gradient, yet finite, so that sums with it are never NaN.
constexpr double kFar = 1e100;

/// A variable within rounding of an end of its box is put exactly there.
double snapped_to_box(double value, double low, double high, double width) {
  constexpr double kRelativeRounding = 1e-13;
  if (value < low + kRelativeRounding * width) return low;
  return value > high - kRelativeRounding * width ? high : value;
}

/// The middle of the bias's two limits. With samples of one sign only, one of them is missing.
double bias_between(double top, double bottom) {
  if (top < -kFar / 2) return bottom;
  return bottom > kFar / 2 ? top : (top + bottom) / 2;
}

/// The first position of the largest value, by a reduction that vectorises. NaN equals nothing, and gives the last.
Index position_of_max(const ArrayXd& values) {
  return std::find(values.begin(), values.end() - 1, values.maxCoeff()) - values.begin();
}

}  // namespace

HingeSolution solve_hinge_by_smo(const HingeProblem& problem, const HingeOptions& options,
                                 const HingeSolution& start) {
  constexpr Index kMostStepsPerSample = 200;  // After these, Newton's method takes over.
  constexpr double kLeastCurvature = 1e-12;   // The paper's tau.

  const DesignMatrix& samples = *problem.blocks[0].samples;
  const Matrix& kernel = samples.gram;
  const double penalty = problem.blocks[0].penalty;
  const Index n = kernel.rows();
  const auto of_terms = [&](auto member) -> ArrayXd {
    return ArrayXd::NullaryExpr(n, [&](Index i) { return problem.terms[i].*member; });
  };

  // Dividing the variables by the penalty takes it out of the problem.
  const ArrayXd sign = of_terms(&HingeProblem::Term::sign);
  const ArrayXd cost = of_terms(&HingeProblem::Term::cost) / penalty;
  const ArrayXd low = (sign * cost).min(0);
  const ArrayXd high = (sign * cost).max(0);

  // A warm start is shrunk into the boxes, and dropped if it does not sum to 0.
  ArrayXd v =
      start.multipliers.size() == n ? ArrayXd(sign * start.multipliers.array() / penalty) : ArrayXd::Zero(n);
  v /= std::max(1.0, (v.abs() / cost).maxCoeff());
  if (std::abs(v.sum()) > 1e-10 * v.abs().sum()) v.setZero();

  ArrayXd gradient = sign * of_terms(&HingeProblem::Term::margin) - combine_rows(kernel, v.matrix()).array();
  const ArrayXd diagonal = kernel.diagonal();
  // Added to the gradient, these rule out the variables that cannot rise, or fall.
  ArrayXd cannot_rise(n);
  ArrayXd cannot_fall(n);
  const auto place = [&](Index i, double value) {
    v[i] = snapped_to_box(value, low[i], high[i], cost[i]);
    cannot_rise[i] = v[i] < high[i] ? 0 : -kFar;
    cannot_fall[i] = v[i] > low[i] ? 0 : kFar;
  };
  for (Index i = 0; i < n; ++i) place(i, v[i]);

  Summary summary;
  ArrayXd merit(n);
  double top = 0;
  double bottom = 0;
  for (; summary.iterations < kMostStepsPerSample * n; ++summary.iterations) {
    merit = gradient + cannot_rise;
    const Index i = position_of_max(merit);
    top = merit[i];
    bottom = (gradient + cannot_fall).minCoeff();
    if (std::isnan(top - bottom)) break;
    if (top - bottom < options.tolerance) {
      summary.outcome = Summary::Outcome::converged;
      break;
    }

    // The partner is the variable that promises the largest gain.
    const auto curvature = (diagonal + diagonal[i] - 2 * kernel.row(i).transpose().array()).max(kLeastCurvature);
    merit = (top - gradient - cannot_fall).max(0).square() / curvature;
    const Index j = position_of_max(merit);
    const double step = std::min({high[i] - v[i], v[j] - low[j], (top - gradient[j]) / curvature[j]});
    place(i, v[i] + step);
    place(j, v[j] - step);
    gradient -= step * (kernel.row(i) - kernel.row(j)).transpose().array();
  }
  if (!gradient.allFinite()) summary.outcome = Summary::Outcome::not_finite;

  return {.weights = {combine_rows(samples.z, v.matrix())},
          .biases = Vector::Constant(1, bias_between(top, bottom)),
          .multipliers = penalty * v.abs(),
          .summary = summary};
}

}  // namespace lupi
