#include "learn/solvers/lbfgs.h"

#include <array>

namespace lupi {
namespace {

constexpr int kMemory = 10;

/// The last few steps and changes of gradient, which stand for the inverse Hessian.
class Curvature {
 public:
  explicit Curvature(Index size) : steps_(kMemory, size), changes_(kMemory, size) {}

  void remember(const Vector& step, const Vector& change) {
    const double alignment = step.dot(change);
    if (alignment <= 1e-12 * step.norm() * change.norm()) return;
    const int slot = count_++ % kMemory;
    steps_.row(slot) = step;
    changes_.row(slot) = change;
    alignments_[slot] = alignment;
    scale_ = alignment / change.squaredNorm();
  }

  Vector descent(const Vector& gradient, double first_step) const {
    if (count_ == 0) return -first_step * gradient.normalized();
    Vector direction = -gradient;
    std::array<double, kMemory> shares{};
    const int oldest = std::max(0, count_ - kMemory);
    for (int i = count_ - 1; i >= oldest; --i) {
      const int slot = i % kMemory;
      shares[slot] = steps_.row(slot).dot(direction) / alignments_[slot];
      direction -= shares[slot] * changes_.row(slot).transpose();
    }
    direction *= scale_;
    for (int i = oldest; i < count_; ++i) {
      const int slot = i % kMemory;
      direction +=
          (shares[slot] - changes_.row(slot).dot(direction) / alignments_[slot]) * steps_.row(slot).transpose();
    }
    return direction;
  }

 private:
  Matrix steps_;
  Matrix changes_;
  std::array<double, kMemory> alignments_{};
  double scale_ = 1;
  int count_ = 0;
};

}  // namespace

Summary minimise(const Objective& objective, Vector& point, const LbfgsOptions& options) {
  Vector gradient(point.size());
  Vector trial_gradient(point.size());
  Summary summary{.objective = objective(point, gradient)};
  Curvature curvature(point.size());
  std::array<double, 5> recent{};
  recent.fill(HUGE_VAL);

  for (; summary.iterations < options.max_iterations; ++summary.iterations) {
    double& earlier = recent[summary.iterations % recent.size()];
    const double progress = std::exchange(earlier, summary.objective) - summary.objective;
    const Vector direction = curvature.descent(gradient, options.first_step);
    const double slope = gradient.dot(direction);
    bool moved = false;
    double low = 0;
    double high = HUGE_VAL;
    double length = 1;
    for (int trial = 0; trial < 30 && slope < 0 && progress > options.tolerance * std::abs(summary.objective);
         ++trial) {
      const Vector next = point + length * direction;
      const double value = objective(next, trial_gradient);
      if (!(value <= summary.objective + 1e-4 * length * slope)) {
        high = length;
        // The minimum of the parabola through both values, kept well inside the bracket.
        const double guess = -slope * length * length / (2 * (value - summary.objective - slope * length));
        length = std::clamp(std::isfinite(guess) ? guess : 0, low + 0.1 * (high - low), low + 0.5 * (high - low));
      } else if (trial < 20 && trial_gradient.dot(direction) < 0.9 * slope) {
        low = length;
        length = std::isinf(high) ? 3 * length : (low + high) / 2;
      } else {
        curvature.remember(next - point, trial_gradient - gradient);
        point = next;
        gradient.swap(trial_gradient);
        summary.objective = value;
        moved = true;
        break;
      }
    }
    if (!moved) {
      summary.outcome = Summary::Outcome::converged;
      break;
    }
  }
  return summary;
}

}  // namespace lupi
