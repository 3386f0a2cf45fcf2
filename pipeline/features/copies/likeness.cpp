// Two pictures are copies if their fine detail agrees in every part of the frame:
//
//   mismatch = max over cells of  sum (a - b)^2 / sum (a^2 + b^2 + 1)
//
// where a and b are the band-passed thumbnails, each with a mean square of 1. Taking the worst cell keeps apart two
// things before one background. The 1 keeps the noise in plain cells from counting.

#include "pipeline/features/copies/likeness.h"

#include <Eigen/Geometry>
#include <algorithm>

namespace lupi {
namespace {

constexpr int kCellSide = 4;
constexpr int kCellsAcross = kThumbnailSide / kCellSide;
using Cells = Eigen::Array<float, kCellsAcross, kCellsAcross>;

/// In grey levels of a thumbnail. A smooth ramp has less.
constexpr float kLeastDetail = 0.25F;

/// Simple shapes resemble each other by chance, so the mismatch allowed grows with the fraction of cells that have
/// texture: from what resizing and compression cause, to what clipped highlights and resampling do.
constexpr float kPlainFraction = 0.25F;
constexpr float kPlainMismatch = 0.03F;
constexpr float kTexturedFraction = 0.5F;
constexpr float kTexturedMismatch = 0.25F;
/// A cell has texture if its gradients across their main direction have this fraction of the mean cell's energy,
/// and a larger fraction of its own than the curve of an outline gives.
constexpr float kLeastTexture = 0.02F;
constexpr float kLeastIsotropy = 0.06F;

/// Plain pictures of clearly different hues are no copies. A tint under this many grey levels has no hue.
constexpr float kLeastTint = 5;
constexpr float kLeastHueCosine = 0.25F;

/// A copy shows next to nothing that its original lacks, apart from the black that fills in after a turn or a
/// shift. Two parts of one scene that merely overlap are different pictures.
constexpr float kMostNewContent = 0.07F;
constexpr float kLightestFilling = 4;

/// One less the correlation of two clips' motions. Two takes of one gesture come as near as 0.011.
constexpr float kPlainMotionMismatch = 0.01F;
constexpr float kTexturedMotionMismatch = 0.08F;

/// The pixels whose detail depends only on pixels inside.
Plane interior_of(const Plane& inside) { return eroded(inside, 2); }

const Plane& whole_interior() {
  static const Plane interior = interior_of(Plane::Ones());
  return interior;
}

Plane detail_of(const Plane& plane, const Plane& interior) {
  const Plane smooth = blurred(plane, 1);
  return (smooth - blurred(smooth, 1)) * interior;
}

float root_mean_square(const Plane& detail, const Plane& interior) {
  return std::sqrt(detail.square().sum() / interior.sum() + 1e-9F);
}

Cells cell_means(const Plane& plane) {
  Cells means;
  for (Eigen::Index row = 0; row < kCellsAcross; ++row) {
    for (Eigen::Index column = 0; column < kCellsAcross; ++column)
      means(row, column) = plane.block<kCellSide, kCellSide>(row * kCellSide, column * kCellSide).mean();
  }
  return means;
}

/// By the smaller eigenvalue of each cell's structure tensor, so that straight edges and stripes do not count.
float textured_fraction(const Plane& detail, const Plane& interior) {
  const auto [across, down] = gradients_of(detail, eroded(interior, 1));
  const Cells xx = cell_means(across.square());
  const Cells yy = cell_means(down.square());
  const Cells weaker = (xx + yy) / 2 - ((xx - yy).square() / 4 + cell_means(across * down).square()).sqrt();
  const auto textured = (weaker > (kLeastIsotropy * (xx + yy)).max(kLeastTexture * (xx + yy).mean())).count();
  return static_cast<float>(textured) / static_cast<float>((cell_means(interior) > 0).count());
}

bool hues_differ(const Fingerprint& first, const Fingerprint& second) {
  const Eigen::Vector2f one(first.tint.data());
  const Eigen::Vector2f other(second.tint.data());
  return std::min(one.norm(), other.norm()) > kLeastTint &&
         one.normalized().dot(other.normalized()) < kLeastHueCosine;
}

/// The fraction of a plane that is no filling, and that the warp takes outside the other plane.
float new_content(const Plane& plane, const Eigen::AffineCompact2f& warp) {
  constexpr float kHalfSide = kThumbnailSide / 2.0F;
  int count = 0;
  for (int row = 0; row < kThumbnailSide; ++row) {
    for (int column = 0; column < kThumbnailSide; ++column) {
      const Eigen::Vector2f point = Eigen::Vector2i(column, row).cast<float>().array() + 0.5F - kHalfSide;
      if ((warp * point).cwiseAbs().maxCoeff() > kHalfSide && plane(row, column) > kLightestFilling) ++count;
    }
  }
  return static_cast<float>(count) / kThumbnailPixels;
}

/// One way to lay a picture or a clip over another.
class Overlay {
 public:
  Overlay(const Fingerprint& original, const Fingerprint& copy, Orientation orientation, std::optional<Warp> warp)
      : original_(original), copy_(copy), orientation_(orientation), warp_(std::move(warp)) {}

  float distance() const {
    const Warped moved = moved_original(original_.still);
    const Plane interior = warp_ ? interior_of(moved.inside) : whole_interior();
    Plane a = detail_of(moved.values, interior);
    Plane b = detail_of(plane_of(copy_.still, orientation_), interior);
    a *= 1 / root_mean_square(a, interior);
    b *= 1 / root_mean_square(b, interior);

    const float mismatch = (cell_means((a - b).square()) / (cell_means(a.square() + b.square()) + 1)).maxCoeff();
    if (mismatch >= kTexturedMismatch) return HUGE_VALF;

    const float textured = textured_fraction(a + b, interior);
    const float texture =
        std::clamp((textured - kPlainFraction) / (kTexturedFraction - kPlainFraction), 0.0F, 1.0F);
    // Any two sets of stripes look alike, and any two circles can be aligned.
    if (textured == 0 || (texture == 0 && warp_)) return HUGE_VALF;
    if (texture < 1 && hues_differ(original_, copy_)) return HUGE_VALF;
    return std::max(mismatch / std::lerp(kPlainMismatch, kTexturedMismatch, texture),
                    motion_mismatch(interior) / std::lerp(kPlainMotionMismatch, kTexturedMotionMismatch, texture));
  }

 private:
  Warped moved_original(const Thumbnail& thumbnail) const {
    if (warp_) return warped(plane_of(thumbnail), *warp_);
    return {.values = plane_of(thumbnail), .inside = Plane::Ones()};
  }

  /// Clips from one fixed camera have the same mean frame, and differ only here.
  float motion_mismatch(const Plane& interior) const {
    if (original_.motion.size() != copy_.motion.size()) return HUGE_VALF;
    if (original_.motion.empty()) return 0;

    constexpr float kUnchanged = 127.5F;  // The middle of a thumbnail's range of grey levels.
    float product = 0;
    float energy_a = 0;
    float energy_b = 0;
    for (std::size_t part = 0; part < copy_.motion.size(); ++part) {
      const Plane a = (moved_original(original_.motion[part]).values - kUnchanged) * interior;
      const Plane b = (plane_of(copy_.motion[part], orientation_) - kUnchanged) * interior;
      product += (a * b).sum();
      energy_a += a.square().sum();
      energy_b += b.square().sum();
    }
    return 1 - product / std::sqrt(energy_a * energy_b + 1e-9F);
  }

  const Fingerprint& original_;
  const Fingerprint& copy_;
  Orientation orientation_;
  std::optional<Warp> warp_;
};

}  // namespace

bool has_detail(const Fingerprint& print) {
  return root_mean_square(detail_of(plane_of(print.still), whole_interior()), whole_interior()) >= kLeastDetail;
}

float copy_distance(const Fingerprint& original, const Fingerprint& copy, Orientation orientation,
                    const Warp& guess) {
  const float unaligned = Overlay(original, copy, orientation, std::nullopt).distance();
  if (unaligned < 1) return unaligned;

  const Plane fixed = plane_of(copy.still, orientation);
  const Plane moving = plane_of(original.still);
  const std::optional<Warp> warp = align_planes(fixed, moving, guess);
  if (!warp) return HUGE_VALF;

  const Eigen::AffineCompact2f map(*warp);
  if (std::min(new_content(fixed, map), new_content(moving, map.inverse())) > kMostNewContent) return HUGE_VALF;
  return Overlay(original, copy, orientation, warp).distance();
}

}  // namespace lupi
