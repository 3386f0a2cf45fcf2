#pragma once

#include <Eigen/Core>
#include <optional>

#include "pipeline/features/copies/fingerprint.h"

namespace lupi {

/// A thumbnail to compute with.
using Plane = Eigen::Array<float, kThumbnailSide, kThumbnailSide, Eigen::RowMajor>;

/// One of the eight ways to flip a square or turn it by quarters. The transposition comes first.
struct Orientation {
  bool transposed = false;
  bool left_to_right = false;
  bool top_to_bottom = false;
};

Plane plane_of(const Thumbnail& thumbnail, Orientation orientation = {});

/// Filtered with (1 2 1) / 4 along both axes, `times` over. Beyond the border it counts as zero.
Plane blurred(Plane plane, int times);

/// A mask of zeros and ones, without the pixels that are within `margin` of a zero or of the border.
Plane eroded(const Plane& mask, int margin);

struct Gradients {
  Plane across;
  Plane down;
};

/// Central differences where `wanted`, and zero elsewhere.
Gradients gradients_of(const Plane& plane, const Plane& wanted);

/// An affine map from a point of one plane to a point of another, both measured from the centre.
using Warp = Eigen::Matrix<float, 2, 3>;

struct Warped {
  Plane values;
  Plane inside;  ///< 1 where the warp lands in the plane, and 0 elsewhere.
};

Warped warped(const Plane& plane, const Warp& warp);

/// The warp near `guess` under which `moving` looks most like `fixed`, up to brightness and contrast; none if
/// there is no such warp that makes them alike. Gauss-Newton steps, as in Lucas and Kanade's registration.
std::optional<Warp> align_planes(const Plane& fixed, const Plane& moving, const Warp& guess);

}  // namespace lupi
