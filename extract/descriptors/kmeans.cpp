#include "extract/descriptors/kmeans.h"

#include <omp.h>
#include <oneapi/dnnl/dnnl.h>

#include "core/error.h"
#include "core/parallel.h"
#include "core/random.h"

namespace lupi {
namespace {

constexpr Index kVectorWidth = 8;  // Floats in an AVX register.

/// Few enough that their scores are still in the processor's cache when the best is looked for.
constexpr Index kPointsPerProduct = 256;
constexpr Index kPointsPerTask = 8 * kPointsPerProduct;

constexpr int kLloydRounds = 20;

/// k-means++ passes over its points once for each centre, so it gets a sample of only this many for each.
constexpr Index kSeedingPointsPerCentre = 10;

/// While it lives, oneDNN runs on the calling thread alone. The thread may be another program's, so its setting is
/// put back afterwards.
class SingleOpenMpThread {
 public:
  SingleOpenMpThread() { omp_set_num_threads(1); }
  SingleOpenMpThread(const SingleOpenMpThread&) = delete;
  SingleOpenMpThread& operator=(const SingleOpenMpThread&) = delete;
  ~SingleOpenMpThread() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

/// The position of the largest scores[i] + offsets[i], the first on a tie.
int best_of(const float* scores, const Eigen::RowVectorXf& offsets) {
  using Floats = float __attribute__((vector_size(32)));
  using Ints = int __attribute__((vector_size(32)));

  // Each lane keeps the best of every eighth entry, and where its group of eight starts.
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

/// A position, drawn with a probability in proportion to its weight.
Index draw_by_weight(const Eigen::ArrayXf& weights, Random& random) {
  double remaining = random.uniform() * weights.sum();
  Index chosen = 0;
  while (chosen + 1 < weights.size() && remaining >= weights[chosen]) {
    remaining -= weights[chosen];
    ++chosen;
  }
  return chosen;
}

/// k-means++: each centre is a point, drawn in proportion to its squared distance from the nearest centre so far.
Features initial_centres(const Features& all, Index count, Random& random) {
  const Indices sample = random.sample(all_indices(all.rows()), kSeedingPointsPerCentre * count);
  const Features points = take(all, sample);

  Features centres(count, points.cols());
  Eigen::ArrayXf distances = Eigen::ArrayXf::Ones(points.rows());
  for (Index k = 0; k < count; ++k) {
    const Index chosen = draw_by_weight(distances, random);
    centres.row(k) = points.row(chosen);
    for (Index i = 0; i < points.rows(); ++i) {
      const float distance = (points.row(i) - centres.row(k)).squaredNorm();
      distances[i] = k == 0 ? distance : std::min(distances[i], distance);
    }
  }
  return centres;
}

Indices nearest_centres(const Features& points, const Features& centres) {
  const Quantiser quantise(centres);
  Indices nearest(points.rows());
  const Index tasks = (points.rows() + kPointsPerTask - 1) / kPointsPerTask;
  parallel_for(tasks, [&](std::size_t task) {
    const Index first = static_cast<Index>(task) * kPointsPerTask;
    const Index count = std::min(kPointsPerTask, points.rows() - first);
    std::ranges::copy(quantise(points.middleRows(first, count)), &nearest[first]);
  });
  return nearest;
}

/// A centre without points stays where it is.
void move_centres_to_means(const Features& points, const Indices& nearest, Features& centres) {
  Features sums = Features::Zero(centres.rows(), points.cols());
  Eigen::VectorXf sizes = Eigen::VectorXf::Zero(centres.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    sums.row(nearest[i]) += points.row(i);
    ++sizes[nearest[i]];
  }

  for (Index k = 0; k < centres.rows(); ++k) {
    if (sizes[k] > 0) centres.row(k) = sums.row(k) / sizes[k];
  }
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
  const SingleOpenMpThread one_thread;  // Callers are parallel already.
  Indices nearest(points.rows());
  Features scores(std::min(kPointsPerProduct, points.rows()), centres_.cols());

  for (Index first = 0; first < points.rows(); first += kPointsPerProduct) {
    const Index count = std::min(kPointsPerProduct, points.rows() - first);
    const dnnl_status_t status = dnnl_sgemm('N', 'N', count, centres_.cols(), points.cols(), /*alpha=*/1,
                                            points.row(first).data(), points.outerStride(), centres_.data(),
                                            centres_.cols(), /*beta=*/0, scores.data(), scores.cols());
    if (status != dnnl_success) throw std::bad_alloc();  // With these shapes, it can only lack memory.

    for (Index i = 0; i < count; ++i) nearest[first + i] = best_of(scores.row(i).data(), offsets_);
  }
  return nearest;
}

Features kmeans(const Features& points, Index count, std::uint64_t seed) {
  Random random(seed);
  Features centres = initial_centres(points, count, random);

  Indices previous;
  for (int round = 0; round < kLloydRounds; ++round) {
    Indices nearest = nearest_centres(points, centres);
    if (nearest == previous) break;
    move_centres_to_means(points, nearest, centres);
    previous = std::move(nearest);
  }
  return centres;
}

}  // namespace lupi
