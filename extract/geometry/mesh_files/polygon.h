#pragma once

#include <array>
#include <opencv2/core.hpp>
#include <vector>

namespace lupi {

/// Cuts the polygons of one mesh into triangles, by clipping ears. A polygon need not be convex.
class PolygonCutter {
 public:
  using Corners = std::vector<std::uint32_t>;

  /// Corners are positions in `points`. Throws once the mesh's polygons have taken unreasonably long.
  std::vector<std::array<std::uint32_t, 3>> cut(const Corners& corners, const std::vector<cv::Vec3d>& points);

 private:
  std::size_t comparisons_ = 0;
};

}  // namespace lupi
