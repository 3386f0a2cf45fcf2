#pragma once

#include <functional>

#include "core/matrix.h"

namespace lupi {

struct Neighbour {
  float distance = 0;
  int target = 0;

  auto operator<=>(const Neighbour&) const = default;
};

struct NeighbourOptions {
  std::size_t count = 1;
  /// Only the first so many points can be neighbours. Point i is another form of target i % targets, and is never
  /// given that one.
  int targets = 0;
};

/// The distance from each of some points, in rows, to each of some targets, in columns.
using DistanceTable = std::function<Features(const Indices& points, const Indices& targets)>;

/// For each point, its nearest targets, nearest first. `keys` has a row for each point, and near points have near
/// keys. Up to about 2,000 targets the result is exact. Beyond that only points in one leaf of a random projection
/// tree are compared, in time n log n, and the nearer a pair is, the less likely it is that every tree parts it.
std::vector<std::vector<Neighbour>> nearest_neighbours(const Features& keys, const DistanceTable& distances,
                                                       const NeighbourOptions& options);

}  // namespace lupi
