#include "core/random.h"
#include "learn/feature_map.h"
#include "pipeline/features/copies/neighbours.h"
#include "pipeline/features/copies/search.h"

namespace lupi {
namespace {

constexpr Index kRowSketchWidth = 64;
constexpr std::size_t kRowsToStandardiseBy = 1000;

/// A squared distance, where that of two unrelated rows is 2.
constexpr float kNearRows = 0.08F;
/// In a tight class every row is near many others. So the squared distance to a copy must also be under this share
/// of that to the last of so many neighbours, or of half as many as the class has rows.
constexpr float kShareOfNeighbourhood = 0.05F;
constexpr std::size_t kRowNeighbours = 12;

}  // namespace

Features sketch_rows(const Features& rows, const FeatureMatrix& reference) {
  Random random(0);
  const Indices sample = random.sample(all_indices(reference.x.rows()), kRowsToStandardiseBy);
  const FeatureMap map = fit_normalisation(reference.rows(sample), Scaling::standard).first;
  const Matrix directions = Matrix::NullaryExpr(map.scale.size(), kRowSketchWidth,
                                                [&] { return random.normal() / std::sqrt(kRowSketchWidth); });
  const Model projection{.terms = {{map, directions}}, .bias = RowVector::Zero(kRowSketchWidth)};
  return projection.scores(rows).cast<float>();
}

std::vector<Match> match_rows(const Features& sketches, const Indices& class_sizes) {
  const auto squared_distances = [&](const Indices& points, const Indices& targets) {
    const Features from = take(sketches, points);
    const Features to = take(sketches, targets);
    Features table = -2 * from * to.transpose();
    table.colwise() += from.rowwise().squaredNorm();
    table.rowwise() += to.rowwise().squaredNorm().transpose();
    return table;
  };
  const auto nearest = nearest_neighbours(sketches, squared_distances,
                                          {.count = kRowNeighbours, .targets = static_cast<int>(sketches.rows())});

  std::vector<Match> matches;
  for (int row = 0; row < sketches.rows(); ++row) {
    if (nearest[row].size() < 2) continue;
    const std::size_t around = std::clamp<std::size_t>(class_sizes[row] / 2, 2, nearest[row].size());
    const float bound = std::min(kNearRows, kShareOfNeighbourhood * nearest[row][around - 1].distance);
    for (const Neighbour& neighbour : nearest[row]) {
      // Computed again, since the table's rounding is as large as the distance between near-equal rows.
      const float distance = (sketches.row(row) - sketches.row(neighbour.target)).squaredNorm();
      if (distance < bound)
        matches.push_back({.first = row, .second = neighbour.target, .distance = distance / kNearRows});
    }
  }
  return matches;
}

}  // namespace lupi
