#include "extract/descriptors/kmeans.h"

#include <omp.h>
#include <oneapi/dnnl/dnnl.h>

#include "core/error.h"
#include "core/parallel.h"
#include "core/random.h"

namespace lupi {
namespace {

constexpr Index kVectorWidth = 8;
constexpr Index kPointsPerProduct = 256;
constexpr int kLloydRounds = 20;

/// The position of the largest scores[i] + offsets[i], the first on a tie.
int best_of(const float* scores, const Eigen::RowVectorXf& offsets) {
  using Floats = float __attribute__((vector_size(32)));
  using Ints = int __attribute__((vector_size(32)));
  Floats best = Floats{} + std::numeric_limits<float>::lowest();
  Ints where{};
  for (int at = 0; at < offsets.size(); at += kVectorWidth) {
    Floats score;
    Floats offset;
    std::memcpy(&score, scores + at, sizeof score);
    std::memcpy(&offset, offsets.data() + at, sizeof offset);
    score += offset;
    where = score > best ? Ints{} + at : where;
    best = score > best ? score : best;
  }
  int lane = 0;
  for (int i = 1; i < kVectorWidth; ++i) {
    if (best[i] > best[lane] || (best[i] == best[lane] && where[i] < where[lane])) lane = i;
  }
  return where[lane] + lane;
}

Features spread_centres(const Features& all, Index count, Random& random) {
  const Features points = take(all, random.sample(all_indices(all.rows()), 10 * count));
  Features centres(count, points.cols());
  Eigen::ArrayXf distances = Eigen::ArrayXf::Ones(points.rows());
  for (Index k = 0; k < count; ++k) {
    double target = random.uniform() * distances.sum();
    Index chosen = 0;
    while (chosen + 1 < points.rows() && target >= distances[chosen]) target -= distances[chosen++];
    centres.row(k) = points.row(chosen);
    for (Index i = 0; i < points.rows(); ++i) {
      const float distance = (points.row(i) - centres.row(k)).squaredNorm();
      distances[i] = k == 0 ? distance : std::min(distances[i], distance);
    }
  }
  return centres;
}

}  // namespace

Quantiser::Quantiser(const Features& centres) {
  const Index padded = (centres.rows() + kVectorWidth - 1) / kVectorWidth * kVectorWidth;
  centres_ = Features::Zero(centres.cols(), padded);
  centres_.leftCols(centres.rows()) = centres.transpose();
  offsets_ = Eigen::RowVectorXf::Constant(padded, std::numeric_limits<float>::lowest());
  offsets_.head(centres.rows()) = -0.5F * centres.rowwise().squaredNorm().transpose();
}

Indices Quantiser::operator()(const Eigen::Ref<const Features>& points) const {
  omp_set_num_threads(1);  // Callers are parallel already.
  Indices nearest(points.rows());
  Features scores(std::min(kPointsPerProduct, points.rows()), centres_.cols());
  for (Index first = 0; first < points.rows(); first += kPointsPerProduct) {
    const Index count = std::min(kPointsPerProduct, points.rows() - first);
    if (dnnl_sgemm('N', 'N', count, centres_.cols(), points.cols(), 1, points.row(first).data(),
                   points.outerStride(), centres_.data(), centres_.cols(), 0, scores.data(),
                   scores.cols()) != dnnl_success) {
      throw std::bad_alloc();
    }
    for (Index i = 0; i < count; ++i) nearest[first + i] = best_of(scores.row(i).data(), offsets_);
  }
  return nearest;
}

Features kmeans(const Features& points, Index count, std::uint64_t seed) {
  Random random(seed);
  Features centres = spread_centres(points, count, random);
  constexpr Index kChunk = 8 * kPointsPerProduct;
  Indices nearest(points.rows(), -1);
  for (int round = 0; round < kLloydRounds; ++round) {
    const Quantiser quantise(centres);
    const Indices before = nearest;
    parallel_for((points.rows() + kChunk - 1) / kChunk, [&](std::size_t chunk) {
      const Index first = static_cast<Index>(chunk) * kChunk;
      std::ranges::copy(quantise(points.middleRows(first, std::min(kChunk, points.rows() - first))),
                        &nearest[first]);
    });
    if (nearest == before) break;
    Features sums = Features::Zero(count, points.cols());
    Eigen::VectorXf sizes = Eigen::VectorXf::Zero(count);
    for (Index i = 0; i < points.rows(); ++i) {
      sums.row(nearest[i]) += points.row(i);
      ++sizes[nearest[i]];
    }
    for (Index k = 0; k < count; ++k) {
      if (sizes[k] > 0) centres.row(k) = sums.row(k) / sizes[k];
    }
  }
  return centres;
}

}  // namespace lupi
