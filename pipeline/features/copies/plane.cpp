#include "pipeline/features/copies/plane.h"

#include <Eigen/Cholesky>

namespace lupi {
namespace {

constexpr int kInnerSide = kThumbnailSide - 2;
constexpr float kPlaneCentre = (kThumbnailSide - 1) / 2.0F;

/// Each round of the alignment works on less blurred planes than the one before, and gives up unless it leaves
/// them this well correlated.
struct AlignmentRound {
  int blur = 0;
  int steps = 0;
  float least_correlation = 0;
};
constexpr std::array<AlignmentRound, 2> kAlignmentRounds{
    {{.blur = 4, .steps = 4, .least_correlation = 0.85F}, {.blur = 1, .steps = 4, .least_correlation = 0.9F}}};

/// No entry of a warp's linear part is further than this from the identity's, which a turn of 15 degrees reaches in
/// a wide picture.
constexpr float kLargestDistortion = 0.45F;
/// The share of a plane that must stay in view.
constexpr float kLeastOverlap = 0.45F;

/// A blur that does not darken the border.
Plane smoothed(const Plane& plane, int times) { return blurred(plane, times) / blurred(Plane::Ones(), times); }

/// With a mean of 0 and a length of 1 under these weights, which are 0 or 1.
Plane standardised(const Plane& plane, const Plane& weights) {
  const Plane centred = plane - (plane * weights).sum() / weights.sum();
  return centred / std::sqrt((centred.square() * weights).sum() + 1e-9F);
}

/// Improves the warp by one step. Returns the correlation before it, or 0 if the planes have drifted apart.
float improve_warp(const Plane& fixed, const Plane& moving, Warp& warp) {
  const Warped moved = warped(moving, warp);
  // The edge of the overlap is left out: it has no gradient, and a rotated copy has its filling there.
  const Plane weights = eroded(moved.inside, 1);
  if (weights.mean() < kLeastOverlap) return 0;
  const Plane target = standardised(fixed, weights);
  const Plane current = standardised(moved.values, weights);

  // The mean of both planes' gradients converges from further away than either alone.
  const auto [across, down] = gradients_of((target + current) / 2, weights);

  static const Plane x = Plane::NullaryExpr(
      [](Eigen::Index, Eigen::Index column) { return static_cast<float>(column) - kPlaneCentre; });
  static const Plane y = x.transpose();
  const std::array<Plane, 6> slopes{across * x, down * x, across * y, down * y, across, down};
  const Plane error = target - current;
  Eigen::Matrix<float, 6, 6> normal = Eigen::Matrix<float, 6, 6>::Zero();
  Eigen::Matrix<float, 6, 1> descent;
  for (int i = 0; i < 6; ++i) {
    descent[i] = (slopes[i] * error).sum();
    for (int j = 0; j <= i; ++j) normal(i, j) = (slopes[i] * slopes[j]).sum();
  }
  const Eigen::Matrix<float, 6, 1> step = normal.ldlt().solve(descent);
  warp += (warp.leftCols<2>() * Eigen::Map<const Warp>(step.data())).eval();

  const float distortion = (warp - Warp::Identity()).leftCols<2>().cwiseAbs().maxCoeff();
  return warp.allFinite() && distortion < kLargestDistortion ? (target * current * weights).sum() : 0;
}

}  // namespace

Plane plane_of(const Thumbnail& thumbnail, Orientation orientation) {
  using Bytes = Eigen::Array<std::uint8_t, kThumbnailSide, kThumbnailSide, Eigen::RowMajor>;
  Plane plane = Eigen::Map<const Bytes>(thumbnail.data()).cast<float>();
  if (orientation.transposed) plane.transposeInPlace();
  if (orientation.left_to_right) plane.rowwise().reverseInPlace();
  if (orientation.top_to_bottom) plane.colwise().reverseInPlace();
  return plane;
}

Plane blurred(Plane plane, int times) {
  constexpr int kRest = kThumbnailSide - 1;
  Eigen::Array<float, kThumbnailSide, kThumbnailSide + 2, Eigen::RowMajor> padded;
  padded.setZero();
  for (int i = 0; i < times; ++i) {
    auto middle = padded.middleCols<kThumbnailSide>(1);
    middle = 2 * plane;
    middle.topRows<kRest>() += plane.bottomRows<kRest>();
    middle.bottomRows<kRest>() += plane.topRows<kRest>();
    plane = (2 * middle + padded.leftCols<kThumbnailSide>() + padded.rightCols<kThumbnailSide>()) * (1.0F / 16);
  }
  return plane;
}

Plane eroded(const Plane& mask, int margin) { return (blurred(mask, margin) == 1).cast<float>(); }

Gradients gradients_of(const Plane& plane, const Plane& wanted) {
  Plane across = Plane::Zero();
  Plane down = Plane::Zero();
  across.middleCols<kInnerSide>(1) = plane.rightCols<kInnerSide>() - plane.leftCols<kInnerSide>();
  down.middleRows<kInnerSide>(1) = plane.bottomRows<kInnerSide>() - plane.topRows<kInnerSide>();
  return {.across = across * wanted / 2, .down = down * wanted / 2};
}

Warped warped(const Plane& plane, const Warp& warp) {
  constexpr float kLast = kThumbnailSide - 1;
  Warped result{.values = Plane::Zero(), .inside = Plane::Zero()};
  for (int row = 0; row < kThumbnailSide; ++row) {
    const Eigen::Vector2f start = warp * Eigen::Vector3f(-kPlaneCentre, static_cast<float>(row) - kPlaneCentre, 1);
    for (int column = 0; column < kThumbnailSide; ++column) {
      const float x = start.x() + warp(0, 0) * static_cast<float>(column) + kPlaneCentre;
      const float y = start.y() + warp(1, 0) * static_cast<float>(column) + kPlaneCentre;
      if (x < 0 || y < 0 || x > kLast || y > kLast) continue;

      const int left = std::min(static_cast<int>(x), kInnerSide);
      const int top = std::min(static_cast<int>(y), kInnerSide);
      const float across = x - static_cast<float>(left);
      const float upper = plane(top, left) + across * (plane(top, left + 1) - plane(top, left));
      const float lower = plane(top + 1, left) + across * (plane(top + 1, left + 1) - plane(top + 1, left));
      result.values(row, column) = upper + (y - static_cast<float>(top)) * (lower - upper);
      result.inside(row, column) = 1;
    }
  }
  return result;
}

std::optional<Warp> align_planes(const Plane& fixed, const Plane& moving, const Warp& guess) {
  Warp warp = guess;
  for (const AlignmentRound& round : kAlignmentRounds) {
    const Plane smooth_fixed = smoothed(fixed, round.blur);
    const Plane smooth_moving = smoothed(moving, round.blur);
    float correlation = 1;
    for (int step = 0; step < round.steps && correlation > 0; ++step)
      correlation = improve_warp(smooth_fixed, smooth_moving, warp);
    if (correlation < round.least_correlation) return std::nullopt;
  }
  return warp;
}

}  // namespace lupi
