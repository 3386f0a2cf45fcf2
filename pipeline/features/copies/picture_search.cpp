// Finds likely pairs by their lowest frequencies, and leaves the decision to copy_distance.
//
// A sketch is the 8 x 8 lowest cosine coefficients of a thumbnail, faded towards its border. A flip changes the
// sign of the odd frequencies along one axis, and a transposition swaps the axes. So the products of two sketches,
// summed by parity, give their cosine in all eight orientations for the price of two.

#include <numbers>

#include "core/parallel.h"
#include "pipeline/features/copies/likeness.h"
#include "pipeline/features/copies/neighbours.h"
#include "pipeline/features/copies/search.h"

namespace lupi {
namespace {

constexpr int kFrequencies = 8;
constexpr int kSketchSize = kFrequencies * kFrequencies;
constexpr Index kParityBlock = kSketchSize / 4;
using LowFrequencies = Eigen::Matrix<float, kFrequencies, kFrequencies>;
using Sketch = Eigen::Matrix<float, 1, kSketchSize>;
using CosineBasis = Eigen::Matrix<float, kFrequencies, kThumbnailSide>;

constexpr std::size_t kCandidatesOfPicture = 6;
constexpr float kLeastSketchCosine = 0.7F;
/// Larger collections are searched by whole frames only, which finds fewer of the crops and shifts.
constexpr std::size_t kMostPicturesForWindows = 20'000;
/// Candidates are checked from the likeliest down, a batch at a time, until a batch has hardly any copies.
constexpr std::size_t kCandidateBatch = 20'000;
constexpr std::size_t kLeastCopiesInBatch = 100;

/// A square part of a picture, which a cropped or shifted copy may show. In fractions of the side, from the centre.
struct Window {
  float size = 1;
  float x = 0;
  float y = 0;

  Warp warp() const { return Warp{{size, 0, x * kThumbnailSide}, {0, size, y * kThumbnailSide}}; }
};

/// The whole frame first; then 90% of it in nine places, and 78% of it at the centre and towards the corners.
std::vector<Window> search_windows(std::size_t pictures) {
  std::vector<Window> windows(1);
  if (pictures > kMostPicturesForWindows) return windows;
  for (const float x : {-1.0F, 0.0F, 1.0F}) {
    for (const float y : {-1.0F, 0.0F, 1.0F}) {
      windows.push_back({.size = 0.9F, .x = 0.05F * x, .y = 0.05F * y});
      if (std::abs(x) == std::abs(y)) windows.push_back({.size = 0.78F, .x = 0.08F * x, .y = 0.08F * y});
    }
  }
  return windows;
}

CosineBasis faded_cosines(float size, float centre) {
  return CosineBasis::NullaryExpr([=](Index frequency, Index pixel) {
    const float place = ((static_cast<float>(pixel) + 0.5F) / kThumbnailSide - 0.5F - centre) / size + 0.5F;
    const float angle = std::numbers::pi_v<float> * std::clamp(place, 0.0F, 1.0F);
    return std::sin(angle) * std::cos(static_cast<float>(frequency) * angle);
  });
}

/// Where a sketch has a coefficient. Its four blocks are: even both ways, odd across, odd down, and odd both ways.
Index place_in_sketch(int down, int across) {
  const int within_block = down / 2 * (kFrequencies / 2) + across / 2;
  return (2 * (down % 2) + across % 2) * kParityBlock + within_block;
}

Sketch sketch_of(const Plane& plane, const CosineBasis& down, const CosineBasis& across) {
  // Photos have most of their energy in the lowest frequencies, which tell the least.
  static const LowFrequencies emphasis = LowFrequencies::NullaryExpr(
      [](Index u, Index v) { return std::sqrt(std::hypot(static_cast<float>(u), static_cast<float>(v))); });
  LowFrequencies spectrum = down * plane.matrix() * across.transpose();
  const LowFrequencies of_constant = down.rowwise().sum() * across.rowwise().sum().transpose();
  spectrum -= spectrum(0, 0) / of_constant(0, 0) * of_constant;

  Sketch sketch;
  for (int u = 0; u < kFrequencies; ++u) {
    for (int v = 0; v < kFrequencies; ++v) sketch[place_in_sketch(u, v)] = emphasis(u, v) * spectrum(u, v);
  }
  return sketch.normalized();
}

/// A row for each window of each picture, by window.
Features sketch_pictures(const std::vector<const Fingerprint*>& prints, const std::vector<Window>& windows) {
  Features sketches(windows.size() * prints.size(), kSketchSize);
  for (std::size_t w = 0; w < windows.size(); ++w) {
    const CosineBasis down = faded_cosines(windows[w].size, windows[w].y);
    const CosineBasis across = faded_cosines(windows[w].size, windows[w].x);
    parallel_for(prints.size(), [&](std::size_t p) {
      sketches.row(static_cast<Index>(w * prints.size() + p)) = sketch_of(plane_of(prints[p]->still), down, across);
    });
  }
  return sketches;
}

Features transposed_sketches(const Features& sketches) {
  Features transposed(sketches.rows(), kSketchSize);
  for (Index row = 0; row < sketches.rows(); ++row) {
    for (int u = 0; u < kFrequencies; ++u) {
      for (int v = 0; v < kFrequencies; ++v)
        transposed(row, place_in_sketch(u, v)) = sketches(row, place_in_sketch(v, u));
    }
  }
  return transposed;
}

/// What no flip or turn changes: of each coefficient and its transpose, the sum and the difference of their sizes.
Features unoriented_keys(const Features& sketches) {
  Features keys = transposed_sketches(sketches).cwiseAbs();
  for (Index row = 0; row < keys.rows(); ++row) {
    for (int u = 0; u < kFrequencies; ++u) {
      for (int v = 0; v < kFrequencies; ++v) {
        const Index place = place_in_sketch(u, v);
        const float own = std::abs(sketches(row, place));
        keys(row, place) = u <= v ? own + keys(row, place) : std::abs(own - keys(row, place));
      }
    }
  }
  return keys;
}

/// For each pair of rows, the largest cosine under the four flips.
Features best_flipped_cosines(const Features& from, const Features& to) {
  const auto products = [&](Index block) -> Features {
    return from.middleCols<kParityBlock>(block * kParityBlock) *
           to.middleCols<kParityBlock>(block * kParityBlock).transpose();
  };
  Features even = products(0);
  const Features across = products(1);
  const Features down = products(2);
  const Features both = products(3);
  even += ((across + down).cwiseAbs() + both).cwiseMax((across - down).cwiseAbs() - both);
  return even;
}

/// The orientation that brings `copy` nearest to `original`.
Orientation best_orientation(const Sketch& original, const Features& copy) {
  Orientation best;
  float largest = -1;
  for (const bool transposed : {false, true}) {
    const Sketch products = original.cwiseProduct(transposed ? transposed_sketches(copy) : copy);
    const Eigen::RowVector4f sums = products.reshaped(kParityBlock, 4).colwise().sum();
    for (const float across : {1.0F, -1.0F}) {
      for (const float down : {1.0F, -1.0F}) {
        const float cosine = sums[0] + across * sums[1] + down * sums[2] + across * down * sums[3];
        if (cosine <= largest) continue;
        largest = cosine;
        best = {.transposed = transposed, .left_to_right = across < 0, .top_to_bottom = down < 0};
      }
    }
  }
  return best;
}

/// One picture that looks like a window of another.
struct CopyCandidate {
  float distance = 0;  ///< One less the cosine of their sketches.
  int original = 0;
  int copy = 0;
  int window = 0;

  auto operator<=>(const CopyCandidate&) const = default;
  std::pair<int, int> pictures() const { return std::minmax(original, copy); }
};

/// Keeps the likeliest candidate of each pair of pictures, and puts the likeliest pairs first.
void rank_candidates(std::vector<CopyCandidate>& candidates) {
  std::ranges::sort(candidates, {}, [](const CopyCandidate& one) { return std::pair(one.pictures(), one); });
  candidates.erase(std::ranges::unique(candidates, {}, &CopyCandidate::pictures).begin(), candidates.end());
  std::ranges::sort(candidates);
}

std::vector<CopyCandidate> find_candidates(const Features& sketches, int pictures) {
  const Features transposed = transposed_sketches(sketches.topRows(pictures));
  const auto distances = [&](const Indices& points, const Indices& targets) -> Features {
    const Features from = take(sketches, points);
    return 1 - best_flipped_cosines(from, take(sketches, targets))
                   .array()
                   .max(best_flipped_cosines(from, take(transposed, targets)).array());
  };
  const auto nearest = nearest_neighbours(unoriented_keys(sketches), distances,
                                          {.count = kCandidatesOfPicture, .targets = pictures});

  std::vector<CopyCandidate> candidates;
  for (int picture = 0; picture < pictures; ++picture) {
    std::vector<CopyCandidate> own;
    for (int point = picture; point < sketches.rows(); point += pictures) {
      for (const auto& [distance, target] : nearest[point]) {
        if (1 - distance < kLeastSketchCosine) break;
        own.push_back({.distance = distance, .original = picture, .copy = target, .window = point / pictures});
      }
    }
    rank_candidates(own);
    own.resize(std::min(own.size(), kCandidatesOfPicture));
    candidates.insert(candidates.end(), own.begin(), own.end());
  }
  rank_candidates(candidates);
  return candidates;
}

}  // namespace

std::vector<Match> match_pictures(const std::vector<Fingerprint>& prints) {
  const Indices numbers = indices_where(std::ssize(prints), [&](int p) { return has_detail(prints[p]); });
  std::vector<const Fingerprint*> detailed;
  detailed.reserve(numbers.size());
  for (const int p : numbers) detailed.push_back(&prints[p]);

  const std::vector<Window> windows = search_windows(detailed.size());
  const Features sketches = sketch_pictures(detailed, windows);
  const std::vector<CopyCandidate> candidates = find_candidates(sketches, static_cast<int>(detailed.size()));

  const auto check = [&](const CopyCandidate& pair) {
    const Orientation orientation =
        best_orientation(sketches.row(pair.window * std::ssize(detailed) + pair.original), sketches.row(pair.copy));
    return Match{.first = numbers[pair.original],
                 .second = numbers[pair.copy],
                 .distance = copy_distance(*detailed[pair.original], *detailed[pair.copy], orientation,
                                           windows[pair.window].warp())};
  };

  std::vector<Match> matches;
  for (std::size_t first = 0; first < candidates.size(); first += kCandidateBatch) {
    std::vector<Match> batch(std::min(kCandidateBatch, candidates.size() - first));
    parallel_for(batch.size(), [&](std::size_t i) { batch[i] = check(candidates[first + i]); });
    std::erase_if(batch, [](const Match& match) { return match.distance >= 1; });
    matches.insert(matches.end(), batch.begin(), batch.end());
    if (batch.size() < kLeastCopiesInBatch) break;
  }
  return matches;
}

}  // namespace lupi
