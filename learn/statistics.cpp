#include "learn/statistics.h"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "core/random.h"

namespace lupi {
namespace {

constexpr double kConfidence = 0.95;
constexpr double kUpperQuantile = 0.975;  ///< Of a two-sided interval at that confidence.

/// Accuracies are ratios of counts, so equal ones may differ by this much in rounding.
constexpr double kEqualWithin = 1e-12;

double normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// The sum of t^3 - t over the runs of t equal ranks.
double tie_term(const Vector& ranks) {
  const auto n = static_cast<double>(ranks.size());
  return 2 * n * (n + 1) * (2 * n + 1) - 12 * ranks.squaredNorm();
}

/// The 95% point of the range of `count` standard normal values.
double range_quantile(Index count) {
  // The distribution function is integrated over 8 standard deviations each way, and inverted by bisection.
  constexpr double kStep = 0.02;
  constexpr int kStepsEachWay = 400;
  constexpr int kBisections = 40;

  const auto below = [&](double range) {
    double total = 0;
    for (int i = -kStepsEachWay; i <= kStepsEachWay; ++i) {
      const double z = i * kStep;
      total += std::exp(-z * z / 2) * std::pow(normal_below(z + range) - normal_below(z), count - 1);
    }
    return total * kStep * static_cast<double>(count) / std::sqrt(2 * std::numbers::pi);
  };

  Range bracket{.low = 0, .high = 12};
  for (int step = 0; step < kBisections; ++step) {
    const double middle = (bracket.low + bracket.high) / 2;
    if (below(middle) < kConfidence) {
      bracket.low = middle;
    } else {
      bracket.high = middle;
    }
  }
  return bracket.low;
}

}  // namespace

Spread spread_of(const Vector& values) {
  const auto n = static_cast<double>(values.size());
  const double mean = values.mean();
  const double deviation = n > 1 ? std::sqrt((values.array() - mean).square().sum() / (n - 1)) : 0;
  return {.mean = mean, .deviation = deviation, .error = deviation / std::sqrt(n)};
}

Range corrected_interval(const Vector& differences, double test_to_train) {
  const auto n = static_cast<double>(differences.size());
  const Spread spread = spread_of(differences);
  const double reach = quantile(boost::math::students_t(n - 1), kUpperQuantile) * spread.deviation *
                       std::sqrt(1 / n + test_to_train);
  return {.low = spread.mean - reach, .high = spread.mean + reach};
}

Range bootstrap_interval(const Matrix& gains, const Matrix& weights, std::uint64_t seed) {
  constexpr int kResamples = 2000;
  constexpr int kInEachTail = kResamples / 40;  // 2.5%
  constexpr double kNormalQuantile = 1.959964;  // At kUpperQuantile.

  Random random(seed);
  const auto resample = [&](Index count) {
    Vector times = Vector::Zero(count);
    for (Index i = 0; i < count; ++i) {
      const auto drawn = static_cast<Index>(random.below(count));
      ++times[drawn];
    }
    return times;
  };

  std::vector<double> means(kResamples);
  for (double& mean : means) {
    const Vector groups = resample(gains.rows());
    const Vector repeats = resample(gains.cols());
    mean = groups.dot(gains * repeats) / std::max(groups.dot(weights * repeats), 1e-300);
  }
  std::ranges::sort(means);

  // Percentile intervals are too narrow for few groups, by the ratio of Student's quantile to the normal one.
  const auto groups = static_cast<double>(std::max<Index>(gains.rows(), 2));
  const double widening = quantile(boost::math::students_t(groups - 1), kUpperQuantile) / kNormalQuantile *
                          std::sqrt(groups / (groups - 1));
  const double centre = gains.sum() / weights.sum();
  return {.low = centre + widening * (means[kInEachTail] - centre),
          .high = centre + widening * (means[kResamples - 1 - kInEachTail] - centre)};
}

Vector ranks_of(const Vector& values) {
  return values.unaryExpr([&](double value) {
    return static_cast<double>((values.array() < value - kEqualWithin).count() +
                               (values.array() <= value + kEqualWithin).count() + 1) /
           2;
  });
}

double wilcoxon_p(const Vector& differences) {
  // The sizes up to which the p-value is exact. They are SciPy's, so that the two agree.
  constexpr Index kMostExact = 50;
  constexpr Index kMostExactWithTies = 13;

  const Vector kept =
      take(differences,
           indices_where(differences.size(), [&](int i) { return std::abs(differences[i]) > kEqualWithin; }));
  if (kept.size() == 0) return 1;

  const Vector ranks = ranks_of(kept.cwiseAbs());
  const double positive = (kept.array() > 0).select(ranks, 0).sum();
  const double smaller = std::min(positive, ranks.sum() - positive);
  const bool plain = kept.size() == differences.size() && tie_term(ranks) == 0;
  if (differences.size() > (plain ? kMostExact : kMostExactWithTies))
    return 2 * normal_below((smaller - ranks.sum() / 2) / (ranks.norm() / 2));

  // The chance of each sum of doubled ranks, when every sign is a coin toss.
  Vector chance = Vector::Unit(std::lround(2 * ranks.sum()) + 1, 0);
  for (const double rank : ranks) {
    const Index shifted = chance.size() - std::lround(2 * rank);
    chance.tail(shifted) += chance.head(shifted).eval();
    chance /= 2;
  }
  return std::min(1.0, 2 * chance.head(std::lround(2 * smaller) + 1).sum());
}

double z_test_p(const Spread& first, const Spread& second) {
  const double gap = std::abs(first.mean - second.mean);
  return gap < kEqualWithin ? 1 : 2 * normal_below(-gap / std::hypot(first.error, second.error));
}

Friedman friedman_test(const Matrix& scores) {
  const auto n = static_cast<double>(scores.rows());
  const auto k = static_cast<double>(scores.cols());
  Friedman result{.mean_ranks = Vector::Zero(scores.cols())};
  double ties = 0;
  for (const auto& task : scores.rowwise()) {
    const Vector ranks = ranks_of(-task.transpose());
    result.mean_ranks += ranks / n;
    ties += tie_term(ranks);
  }

  const double untied = 1 - ties / (n * k * (k * k - 1));
  if (untied > 1e-12) {
    result.statistic = 12 * n / (k * (k + 1)) * (result.mean_ranks.array() - (k + 1) / 2).square().sum() / untied;
    result.p = cdf(complement(boost::math::chi_squared(k - 1), result.statistic));
  }
  result.critical_difference = range_quantile(scores.cols()) * std::sqrt(k * (k + 1) / (12 * n));
  return result;
}

}  // namespace lupi
