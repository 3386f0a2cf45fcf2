#include "learn/calibration.h"

#include "learn/algebra.h"
#include "learn/metrics.h"

namespace lupi {

Calibration calibrate(const Matrix& held_out_scores, const Indices& labels) {
  const auto classes = static_cast<int>(held_out_scores.cols());
  const auto count = static_cast<double>(labels.size());
  const Vector weights = balancing_weights(labels, classes) / count;
  const Matrix scores = held_out_scores.colwise() - held_out_scores.rowwise().maxCoeff();
  const double spread = -scores.mean();
  if (!(spread > 1e-12)) return {1, std::log(classes)};
  const double doubt = 1 / (count + 1);
  const Matrix targets = (1 - doubt) * one_hot(labels, classes).array() + doubt / classes;
  const double target_score = weights.dot(targets.cwiseProduct(scores).rowwise().sum());

  // The loss is convex in the inverse temperature: Newton's steps, kept within a factor of four.
  Calibration result{1 / spread, 0};
  for (int step = 0; step < 30; ++step) {
    const Matrix powers = (result.inverse_temperature * scores.array()).max(-600).exp();
    const Eigen::ArrayXd totals = powers.rowwise().sum();
    const Eigen::ArrayXd mean = powers.cwiseProduct(scores).rowwise().sum().array() / totals;
    const Eigen::ArrayXd square = powers.cwiseProduct(scores.cwiseAbs2()).rowwise().sum().array() / totals;
    result.loss = weights.dot(totals.log().matrix()) - result.inverse_temperature * target_score;
    const double slope = weights.dot(mean.matrix()) - target_score;
    const double curvature = std::max(weights.dot((square - mean.square()).matrix()), 1e-300);
    const double next = std::max(std::clamp(result.inverse_temperature - slope / curvature,
                                            result.inverse_temperature / 4, result.inverse_temperature * 4),
                                 0.01 / spread);
    if (std::abs(next - result.inverse_temperature) < 1e-3 * next) break;
    result.inverse_temperature = next;
  }
  return result;
}

}  // namespace lupi
