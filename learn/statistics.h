#pragma once

#include <cstdint>

#include "core/matrix.h"

namespace lupi {

struct Spread {
  double mean = 0;
  double deviation = 0;  ///< With n - 1; 0 for one value.
  double error = 0;      ///< The standard error of the mean.
};

Spread spread_of(const Vector& values);

/// A 95% interval.
struct Range {
  double low = 0;
  double high = 0;
};

/// For the mean of paired differences over random splits. The splits overlap, so the variance of the mean is
/// (1 / repeats + ratio) s^2, with the ratio of test to training sizes (Nadeau and Bengio 2003). Needs two repeats.
Range corrected_interval(const Vector& differences, double test_to_train);

/// For sum(gains) / sum(weights) on a fixed test set: resamples its groups, which are the rows, and the repeats,
/// which are the columns.
Range bootstrap_interval(const Matrix& gains, const Matrix& weights, std::uint64_t seed);

/// Ranks from 1; ties share the mean of theirs.
Vector ranks_of(const Vector& values);

/// The two-sided p-value of Wilcoxon's signed-rank test. Zeros are dropped. It is exact up to 50 differences, or up
/// to 13 with ties or zeros, and by the normal approximation beyond.
double wilcoxon_p(const Vector& differences);

/// The two-sided p-value of the z-test between two means with their standard errors.
double z_test_p(const Spread& first, const Spread& second);

struct Friedman {
  Vector mean_ranks;  ///< 1 is best.
  double statistic = 0;
  double p = 1;
  double critical_difference = 0;  ///< Nemenyi's, at 5%.
};

/// `scores` has a row for each task and a column for each method; higher is better (Demsar 2006).
Friedman friedman_test(const Matrix& scores);

}  // namespace lupi
