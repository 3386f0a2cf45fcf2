#include "learn/solvers/lbfgs.h"

#include <array>

namespace lupi {
namespace {

constexpr int kMemory = 10;  ///< Steps. Nocedal and Wright advise 3 to 20.

/// The last few steps and changes of gradient, which stand for the inverse Hessian.
class Curvature {
 public:
  explicit Curvature(Index size) : steps_(kMemory, size), changes_(kMemory, size) {}

  void remember(const Vector& step, const Vector& change) {
    // A step along which the objective does not curve upwards would make the inverse Hessian indefinite.
    constexpr double kLeastCosine = 1e-12;
    const double alignment = step.dot(change);
    if (alignment <= kLeastCosine * step.norm() * change.norm()) return;

    const int slot = count_ % kMemory;
    ++count_;
    steps_.row(slot) = step;
    changes_.row(slot) = change;
    alignments_[slot] = alignment;
    scale_ = alignment / change.squaredNorm();
  }

  /// The two-loop recursion (Nocedal and Wright, algorithm 7.4).
  Vector descent(const Vector& gradient, double first_step) const {
    if (count_ == 0) return -first_step * gradient.normalized();

    Vector direction = -gradient;
    std::array<double, kMemory> alphas{};
    const int oldest = std::max(0, count_ - kMemory);
    for (int i = count_ - 1; i >= oldest; --i) {
      const int slot = i % kMemory;
      alphas[slot] = steps_.row(slot).dot(direction) / alignments_[slot];
      direction -= alphas[slot] * changes_.row(slot).transpose();
    }

    direction *= scale_;
    for (int i = oldest; i < count_; ++i) {
      const int slot = i % kMemory;
      direction +=
          (alphas[slot] - changes_.row(slot).dot(direction) / alignments_[slot]) * steps_.row(slot).transpose();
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

/// A point, with the objective's value and gradient there.
struct Iterate {
  Vector point;
  Vector gradient;
  double value = 0;

  void evaluate(const Objective& objective) { value = objective(point, gradient); }
  bool is_finite() const { return std::isfinite(value) && gradient.allFinite(); }
};

struct LineSearch {
  bool moved = false;
  bool met_non_finite = false;
};

/// Looks for a step from `from` that meets the weak Wolfe conditions, and leaves its end in `trial`.
LineSearch search_line(const Objective& objective, const Iterate& from, const Vector& direction, Iterate& trial) {
  constexpr int kTrials = 30;
  constexpr int kTrialsForCurvature = 20;   // After these, any step that lowers the value enough will do.
  constexpr double kLeastDecrease = 1e-4;   // Nocedal and Wright's c1.
  constexpr double kLeastFlattening = 0.9;  // Their c2.

  const double slope = from.gradient.dot(direction);
  LineSearch search;
  double low = 0;
  double high = HUGE_VAL;
  double length = 1;
  for (int count = 0; count < kTrials && slope < 0; ++count) {
    trial.point = from.point + length * direction;
    trial.evaluate(objective);
    const bool finite = trial.is_finite();
    search.met_non_finite = search.met_non_finite || !finite;

    if (!finite || trial.value > from.value + kLeastDecrease * length * slope) {
      high = length;
      // The minimum of the parabola through both values, kept well inside the bracket.
      const double guess = -slope * length * length / (2 * (trial.value - from.value - slope * length));
      length = std::clamp(std::isfinite(guess) ? guess : 0, low + 0.1 * (high - low), low + 0.5 * (high - low));
    } else if (count < kTrialsForCurvature && trial.gradient.dot(direction) < kLeastFlattening * slope) {
      low = length;
      length = std::isinf(high) ? 3 * length : (low + high) / 2;
    } else {
      // A step so short that rounding hides it passes the test above, and gains nothing.
      search.moved = trial.value < from.value;
      break;
    }
  }
  return search;
}

/// Why the value has stopped falling after this line search. `slope` is about the gain that a whole step promises.
Summary::Outcome outcome_after(const LineSearch& search, double slope, double value, double tolerance) {
  constexpr double kRounding = 1e-12;  // Of a sum of thousands of terms, each of about 1 or of the value's size.
  const double negligible = std::max(tolerance * std::abs(value), kRounding * std::max(std::abs(value), 1.0));
  if (std::abs(slope) <= negligible) return Summary::Outcome::converged;
  if (search.met_non_finite || !std::isfinite(slope)) return Summary::Outcome::not_finite;
  return search.moved ? Summary::Outcome::converged : Summary::Outcome::line_search_failed;
}

}  // namespace

Summary minimise(const Objective& objective, Vector& point, const LbfgsOptions& options) {
  Iterate current{.point = point, .gradient = Vector::Zero(point.size())};
  Iterate trial = current;
  current.evaluate(objective);
  if (!current.is_finite()) return {.outcome = Summary::Outcome::not_finite, .objective = current.value};

  Summary summary;
  Curvature curvature(point.size());
  LineSearch search;
  constexpr int kStallIterations = 5;
  std::array<double, kStallIterations> recent{};
  recent.fill(HUGE_VAL);
  for (; summary.iterations < options.max_iterations; ++summary.iterations) {
    double& earlier = recent[summary.iterations % recent.size()];
    const bool stalled = earlier - current.value <= options.tolerance * std::abs(current.value);
    earlier = current.value;

    const Vector direction = curvature.descent(current.gradient, options.first_step);
    if (!stalled) search = search_line(objective, current, direction, trial);
    if (stalled || !search.moved) {
      summary.outcome = outcome_after(search, current.gradient.dot(direction), current.value, options.tolerance);
      break;
    }
    curvature.remember(trial.point - current.point, trial.gradient - current.gradient);
    std::swap(current, trial);
  }

  point = current.point;
  summary.objective = current.value;
  return summary;
}

}  // namespace lupi
