#include "learn/solvers/divergence.h"

#include <numbers>

namespace lupi {
namespace {

using Eigen::ArrayXd;

/// The Fourier terms exp(i r w x), for r from 1, by repeated rotation.
class Harmonics {
 public:
  Harmonics(const Vector& x, double frequency)
      : cos_((frequency * x.array()).cos()), sin_((frequency * x.array()).sin()) {}

  /// For each r, the weighted sums of the cosines and of the sines.
  Eigen::ArrayX2d sums(const Vector& weights, Index count) const {
    Eigen::ArrayX2d result = Eigen::ArrayX2d::Zero(count, 2);
    rotate(weights, count, [&](Index, Index r, const Chunk& cos, const Chunk& sin) {
      result(r, 0) += cos.sum();
      result(r, 1) += sin.sum();
    });
    return result;
  }

  /// The transpose of `sums`: for each x, its weighted cosines and sines, combined by these factors.
  void combine(const Vector& weights, const Eigen::ArrayX2d& factors, Vector& result) const {
    result.setZero();
    rotate(weights, factors.rows(), [&](Index first, Index r, const Chunk& cos, const Chunk& sin) {
      result.segment(first, cos.size()).array() += factors(r, 0) * cos + factors(r, 1) * sin;
    });
  }

 private:
  static constexpr Index kChunk = 256;  // So that every rotation stays in the first cache.
  using Chunk = Eigen::Array<double, Eigen::Dynamic, 1, 0, kChunk>;

  template <class Visit>
  void rotate(const Vector& weights, Index count, const Visit& visit) const {
    for (Index first = 0; first < cos_.size(); first += kChunk) {
      const Index size = std::min(kChunk, cos_.size() - first);
      Chunk cos = weights.segment(first, size);
      Chunk sin = Chunk::Zero(size);
      for (Index r = 0; r < count; ++r) {
        const Chunk before = cos;
        cos = before * cos_.segment(first, size) - sin * sin_.segment(first, size);
        sin = sin * cos_.segment(first, size) + before * sin_.segment(first, size);
        visit(first, r, cos, sin);
      }
    }
  }

  ArrayXd cos_;
  ArrayXd sin_;
};

/// Both distributions as one, the target's weights negated: the MMD is then sum_ij w_i w_j k(x_i, x_j).
Distribution signed_union(const Distribution& own, const Distribution& target) {
  const Index size = own.values.size() + target.values.size();
  Distribution both{.values = Vector(size), .weights = Vector(size)};
  both.values << own.values, target.values;
  both.weights << own.weights, -target.weights;
  return both;
}

double gaussian_by_pairs(const Distribution& own, const Distribution& target, double width, Vector& gradient) {
  const auto [values, weights] = signed_union(own, target);
  double total = 0;
  for (Index i = 0; i < values.size(); ++i) {
    const ArrayXd gaps = values[i] - values.array();
    const ArrayXd terms = weights[i] * weights.array() * (-gaps.square() / width).exp();
    total += terms.sum();
    if (i < gradient.size()) gradient[i] = -4 / width * (terms * gaps).sum();
  }
  return total;
}

/// Along sorted values the kernel is a product of the steps between neighbours, so a pass each way sums it.
double laplacian_by_sorting(const Distribution& own, const Distribution& target, double width, Vector& gradient) {
  const auto [values, weights] = signed_union(own, target);
  Indices order = all_indices(values.size());
  std::ranges::sort(order, {}, [&](int i) { return values[i]; });

  gradient.setZero();
  double total = 0;
  for (const double side : {1.0, -1.0}) {
    double passed = 0;  // The kernel's sum over the values passed so far,
    double level = 0;   // of which those equal to this one have no slope.
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
      const int i = order[rank];
      const double gap = rank > 0 ? std::abs(values[i] - values[order[rank - 1]]) : 0;
      passed *= std::exp(-gap / width);
      if (gap > 0) level = 0;
      total += weights[i] * (passed + weights[i] / 2);
      if (i < gradient.size()) gradient[i] -= 2 * side * weights[i] * (passed - level) / width;
      passed += weights[i];
      level += weights[i];
    }
    std::ranges::reverse(order);
  }
  return total;
}

/// (1 + a b)^2 = 1 + 2 a b + a^2 b^2, so only the gaps in the first two moments matter.
double polynomial_by_moments(const Distribution& own, const Distribution& target, Vector& gradient) {
  const double first = own.weights.dot(own.values) - target.weights.dot(target.values);
  const double second = own.weights.dot(own.values.cwiseAbs2()) - target.weights.dot(target.values.cwiseAbs2());
  gradient = own.weights.array() * (4 * first + 4 * second * own.values.array());
  return 2 * first * first + second * second;
}

double normal_kl(const Distribution& own, const Distribution& target, Vector& gradient) {
  constexpr double kAddedVariance = 0.01;  // At w = 0 all deviations are equal, and have none of their own.
  const auto moments = [](const Distribution& one) {
    const double mean = one.weights.dot(one.values);
    return std::pair(mean, kAddedVariance + (one.weights.array() * (one.values.array() - mean).square()).sum());
  };
  const auto [mean, variance] = moments(own);
  const auto [target_mean, target_variance] = moments(target);

  const double ratio = (target_variance + std::pow(mean - target_mean, 2)) / variance;
  gradient = own.weights.array() * ((mean - target_mean) + (1 - ratio) * (own.values.array() - mean)) / variance;
  return (std::log(variance / target_variance) + ratio - 1) / 2;
}

}  // namespace

Distribution Distribution::uniform(const Vector& values) {
  return {.values = values, .weights = Vector::Constant(values.size(), 1 / static_cast<double>(values.size()))};
}

Divergence::Divergence(Distribution target, const DivergenceOptions& options)
    : target_(std::move(target)), options_(options) {}

double Divergence::operator()(const Distribution& own, Vector& gradient) {
  gradient.resize(own.values.size());
  switch (options_.kind) {
    case DivergenceOptions::Kind::gaussian:
      return gaussian(own, gradient);
    case DivergenceOptions::Kind::laplacian:
      return laplacian_by_sorting(own, target_, options_.width, gradient);
    case DivergenceOptions::Kind::polynomial:
      return polynomial_by_moments(own, target_, gradient);
    default:
      return normal_kl(own, target_, gradient);
  }
}

// Made periodic with a period P beyond the values' span, the kernel exp(-g d^2) has a short Fourier series:
//
//   MMD = sum_r (2 / P) sqrt(pi / g) exp(-w_r^2 / 4g) |mean exp(i w_r d) - mean exp(i w_r d*)|^2
//   w_r = 2 pi r / P
double Divergence::gaussian(const Distribution& own, Vector& gradient) {
  constexpr double kLogPrecision = 27.7;  // An error of 1e-12.
  constexpr double kPeriodRatio = 1.25;   // Periods are its powers, so that the target's series can be kept.

  const double g = 1 / options_.width;
  const double span = std::max(own.values.maxCoeff(), target_.values.maxCoeff()) -
                      std::min(own.values.minCoeff(), target_.values.minCoeff());
  const double power = std::ceil(std::log(span + std::sqrt(kLogPrecision / g)) / std::log(kPeriodRatio));
  const double period = std::pow(kPeriodRatio, power);
  const double needed = std::ceil(period * std::sqrt(g * kLogPrecision) / std::numbers::pi);

  // Values that are far apart need so many terms that the double sum is quicker.
  const double most_terms = 100 + 4.0 * static_cast<double>(own.values.size() + target_.values.size());
  const bool series_is_short = needed < most_terms;
  if (!series_is_short) return gaussian_by_pairs(own, target_, options_.width, gradient);

  const auto count = static_cast<Index>(needed);
  const double frequency = 2 * std::numbers::pi / period;

  Eigen::ArrayX2d& series = target_series_[static_cast<int>(power)];
  if (series.size() == 0) series = Harmonics(target_.values, frequency).sums(target_.weights, count);
  const Harmonics harmonics(own.values, frequency);
  const Eigen::ArrayX2d gaps = harmonics.sums(own.weights, count) - series;
  const ArrayXd omega = frequency * ArrayXd::LinSpaced(count, 1, needed);
  const ArrayXd weights = 2 / period * std::sqrt(std::numbers::pi / g) * (-omega.square() / (4 * g)).exp();

  Eigen::ArrayX2d slopes(count, 2);
  slopes << 2 * weights * omega * gaps.col(1), -2 * weights * omega * gaps.col(0);
  harmonics.combine(own.weights, slopes, gradient);
  return (weights * gaps.square().rowwise().sum()).sum();
}

MmdObjective::MmdObjective(const Matrix& x, Vector offsets, Vector slopes, const Vector& sample_weights,
                           const std::vector<Teacher>& teachers, const DivergenceOptions& options)
    : x_(x),
      offsets_(std::move(offsets)),
      slopes_(std::move(slopes)),
      deviations_{.values = {}, .weights = sample_weights / sample_weights.sum()} {
  for (const Teacher& teacher : teachers)
    terms_.emplace_back(Divergence(teacher.deviations, options), teacher.weight);
}

double MmdObjective::operator()(const Vector& w, double cost, Vector& gradient) {
  deviations_.values = offsets_ - slopes_.cwiseProduct(x_ * w);
  double total = w.squaredNorm();
  Vector pull = Vector::Zero(x_.rows());
  Vector slope;
  for (auto& [divergence, weight] : terms_) {
    const double value = divergence(deviations_, slope);
    total += cost * weight * value;
    pull -= cost * weight * slope.cwiseProduct(slopes_);
  }
  gradient = 2 * w + x_.transpose() * pull;
  return total;
}

Summary MmdObjective::minimise(Vector& w, double cost, const LbfgsOptions& options) {
  return lupi::minimise([&](const Vector& point, Vector& gradient) { return (*this)(point, cost, gradient); }, w,
                        options);
}

MmdRegression fit_mmd_regression(const Matrix& x, const Vector& y, const std::vector<Teacher>& teachers,
                                 const MmdOptions& options) {
  const Eigen::RowVectorXd mean = x.colwise().mean();
  const Matrix centred = x.rowwise() - mean;
  const Vector ones = Vector::Ones(y.size());
  MmdRegression result{.weights = Vector::Zero(x.cols()), .bias = 0, .summary = {}};
  result.summary = MmdObjective(centred, y.array() - y.mean(), ones, ones, teachers, options.divergence)
                       .minimise(result.weights, options.cost, options.solver);
  result.bias = y.mean() - mean.dot(result.weights);
  return result;
}

}  // namespace lupi
