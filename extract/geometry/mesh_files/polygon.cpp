#include "extract/geometry/mesh_files/polygon.h"

#include <algorithm>

#include "core/error.h"

namespace lupi {
namespace {

/// What is left of a polygon, as a ring of corners.
class CornerRing {
 public:
  CornerRing(PolygonCutter::Corners corners, const std::vector<cv::Vec3d>& points)
      : corners_(std::move(corners)), points_(points) {
    for (std::size_t i = 1; i + 1 < size(); ++i) normal_ += (at(i) - at(0)).cross(at(i + 1) - at(0));
  }

  std::size_t size() const { return corners_.size(); }
  std::uint32_t corner(std::size_t i) const { return corners_[i % size()]; }
  void remove(std::size_t i) { corners_.erase(corners_.begin() + static_cast<std::ptrdiff_t>(i % size())); }

  bool is_convex() const {
    for (std::size_t i = 0; i < size(); ++i) {
      if (turn(at(i), at(i + 1), at(i + 2)) < 0) return false;
    }
    return true;
  }

  /// Whether the three corners from `i` on bulge outwards, and hold no other corner.
  bool is_ear(std::size_t i) const {
    const cv::Vec3d& a = at(i);
    const cv::Vec3d& b = at(i + 1);
    const cv::Vec3d& c = at(i + 2);
    return turn(a, b, c) >= 0 && std::ranges::none_of(corners_, [&](std::uint32_t other) {
             const cv::Vec3d& p = points_[other];
             return p != a && p != b && p != c && turn(a, b, p) > 0 && turn(b, c, p) > 0 && turn(c, a, p) >= 0;
           });
  }

 private:
  const cv::Vec3d& at(std::size_t i) const { return points_[corner(i)]; }

  /// Positive where the path turns the way that the polygon winds.
  double turn(const cv::Vec3d& a, const cv::Vec3d& b, const cv::Vec3d& c) const {
    return (b - a).cross(c - b).dot(normal_);
  }

  PolygonCutter::Corners corners_;
  const std::vector<cv::Vec3d>& points_;
  cv::Vec3d normal_;
};

}  // namespace

std::vector<std::array<std::uint32_t, 3>> PolygonCutter::cut(const Corners& corners,
                                                             const std::vector<cv::Vec3d>& points) {
  constexpr std::size_t kMostComparisons = 300'000'000;  // Some seconds: a hollow face of about 10,000 corners.
  std::vector<std::array<std::uint32_t, 3>> triangles;
  CornerRing ring(corners, points);
  if (!ring.is_convex()) {
    // A polygon that crosses itself runs out of ears.
    for (std::size_t i = 0, failures = 0; ring.size() > 3 && failures < ring.size(); i = (i + 1) % ring.size()) {
      comparisons_ += ring.size();
      if (comparisons_ > kMostComparisons) fail("the faces have too many corners; save the mesh with triangles");
      ++failures;
      if (!ring.is_ear(i)) continue;
      triangles.push_back({ring.corner(i), ring.corner(i + 1), ring.corner(i + 2)});
      ring.remove(i + 1);
      failures = 0;
    }
  }
  for (std::size_t i = 1; i + 1 < ring.size(); ++i)
    triangles.push_back({ring.corner(0), ring.corner(i), ring.corner(i + 1)});
  return triangles;
}

}  // namespace lupi
