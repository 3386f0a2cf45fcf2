#include "pipeline/features/copies/neighbours.h"

#include <span>

#include "core/parallel.h"
#include "core/random.h"

namespace lupi {
namespace {

constexpr int kTreeCount = 6;
/// A leaf has about as many targets as keep a tree within this many pairs of them, but no fewer than the least.
constexpr Index kPairsInTree = 1 << 22;
constexpr Index kLeastTargetsInLeaf = 256;
/// Keeps a table of distances within the processor's cache.
constexpr std::size_t kPointsInTable = 256;

/// Halves the points `depth` times over, each time at their median along a random direction.
std::vector<Indices> tree_leaves(const Features& keys, int depth, Random& random) {
  const Eigen::MatrixXf directions =
      Eigen::MatrixXf::NullaryExpr(keys.cols(), depth, [&] { return static_cast<float>(random.normal()); });
  const Eigen::MatrixXf heights = keys * directions;
  std::vector<Indices> leaves{all_indices(keys.rows())};
  for (int level = 0; level < depth; ++level) {
    std::vector<Indices> halves;
    for (Indices& leaf : leaves) {
      const auto middle = leaf.begin() + std::ssize(leaf) / 2;
      std::ranges::nth_element(leaf, middle, {},
                               [&](int point) { return std::pair(heights(point, level), point); });
      halves.emplace_back(leaf.begin(), middle);
      halves.emplace_back(middle, leaf.end());
    }
    leaves = std::move(halves);
  }
  return leaves;
}

void keep_nearest(std::vector<Neighbour>& nearest, std::span<const float> distances, const Indices& targets,
                  int own_target, std::size_t count) {
  float bound = nearest.size() < count ? HUGE_VALF : nearest.back().distance;
  for (std::size_t t = 0; t < targets.size(); ++t) {
    if (distances[t] >= bound || targets[t] == own_target) continue;
    if (std::ranges::count(nearest, targets[t], &Neighbour::target) > 0) continue;
    const Neighbour found{.distance = distances[t], .target = targets[t]};
    if (nearest.size() == count) nearest.pop_back();
    nearest.insert(std::ranges::upper_bound(nearest, found), found);
    if (nearest.size() == count) bound = nearest.back().distance;
  }
}

void search_leaf(const Indices& leaf, const DistanceTable& distances, const NeighbourOptions& options,
                 std::vector<std::vector<Neighbour>>& nearest) {
  Indices targets = leaf;
  std::erase_if(targets, [&](int point) { return point >= options.targets; });
  std::ranges::sort(targets);
  if (targets.empty()) return;

  parallel_for((leaf.size() + kPointsInTable - 1) / kPointsInTable, [&](std::size_t part) {
    const auto rest = std::span(leaf).subspan(part * kPointsInTable);
    const auto own = rest.first(std::min(rest.size(), kPointsInTable));
    const Indices points(own.begin(), own.end());
    const Features table = distances(points, targets);
    for (Index p = 0; p < table.rows(); ++p) {
      keep_nearest(nearest[points[p]], {table.row(p).data(), targets.size()}, targets, points[p] % options.targets,
                   options.count);
    }
  });
}

}  // namespace

std::vector<std::vector<Neighbour>> nearest_neighbours(const Features& keys, const DistanceTable& distances,
                                                       const NeighbourOptions& options) {
  std::vector<std::vector<Neighbour>> nearest(keys.rows());
  if (options.targets < 2) return nearest;
  const Index most_in_leaf = std::max(kLeastTargetsInLeaf, kPairsInTree / options.targets);
  int depth = 0;
  for (Index in_leaf = options.targets; in_leaf > most_in_leaf; in_leaf /= 2) ++depth;

  Random random(0);
  for (int tree = 0; tree < (depth == 0 ? 1 : kTreeCount); ++tree) {
    const std::vector<Indices> leaves = tree_leaves(keys, depth, random);
    parallel_for(leaves.size(), [&](std::size_t l) { search_leaf(leaves[l], distances, options, nearest); });
  }
  return nearest;
}

}  // namespace lupi
