#include "learn/calibration.h"

#include "learn/algebra.h"
#include "learn/metrics.h"

namespace lupi {
namespace {

/// The cross-entropy at one inverse temperature, and its derivatives in that.
struct CrossEntropy {
  double value = 0;
  double slope = 0;
  double curvature = 0;
};

/// The largest score of each row must be 0. `target_score` is the weighted mean of the scores under the targets.
CrossEntropy cross_entropy(const Matrix& scores, const Vector& weights, double target_score,
                           double inverse_temperature) {
  const Matrix powers = (inverse_temperature * scores.array()).max(kLeastLogit).exp();
  const Eigen::ArrayXd totals = powers.rowwise().sum();
  const Eigen::ArrayXd mean = powers.cwiseProduct(scores).rowwise().sum().array() / totals;
  const Eigen::ArrayXd mean_square = powers.cwiseProduct(scores.cwiseAbs2()).rowwise().sum().array() / totals;
  return {.value = weights.dot(totals.log().matrix()) - inverse_temperature * target_score,
          .slope = weights.dot(mean.matrix()) - target_score,
          .curvature = std::max(weights.dot((mean_square - mean.square()).matrix()), 1e-300)};
}

}  // namespace

Calibration calibrate(const Matrix& held_out_scores, const ClassLabels& labels) {
  constexpr int kMostSteps = 30;
  constexpr double kLargestFactor = 4;  // For one step, since Newton's method overshoots where the loss is flat.
  constexpr double kLeastLogitSpread = 0.01;  // So that scores that are worse than chance keep their order.
  constexpr double kRelativeTolerance = 1e-3;

  const auto classes = static_cast<int>(held_out_scores.cols());
  const auto count = static_cast<double>(labels.size());
  const Vector weights = balancing_weights(labels, classes) / count;
  const Matrix scores = held_out_scores.colwise() - held_out_scores.rowwise().maxCoeff();
  const double spread = -scores.mean();
  const bool informative = spread > 1e-12;
  if (!informative) return {.inverse_temperature = 1, .loss = std::log(classes)};

  const double doubt = 1 / (count + 1);
  const Matrix targets = (1 - doubt) * one_hot(labels, classes).array() + doubt / classes;
  const double target_score = weights.dot(targets.cwiseProduct(scores).rowwise().sum());

  // The loss is convex in the inverse temperature, so Newton's method finds its minimum.
  Calibration result{.inverse_temperature = 1 / spread};
  for (int step = 0; step < kMostSteps; ++step) {
    const double current = result.inverse_temperature;
    const CrossEntropy loss = cross_entropy(scores, weights, target_score, current);
    result.loss = loss.value;

    const double newton = current - loss.slope / loss.curvature;
    const double next = std::max(std::clamp(newton, current / kLargestFactor, current * kLargestFactor),
                                 kLeastLogitSpread / spread);
    if (std::abs(next - current) < kRelativeTolerance * next) break;
    result.inverse_temperature = next;
  }
  return result;
}

}  // namespace lupi
