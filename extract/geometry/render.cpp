#include "extract/geometry/render.h"

#include <numbers>

#include "extract/media/image.h"

namespace lupi {
namespace {

constexpr int kViewSide = 256;
constexpr int kCanvasSide = 2 * kViewSide;      // Averaged down, to smooth the edges.
constexpr float kRadius = 0.43F * kCanvasSide;  // Inside a network's centre crop.

// The camera circles the mesh at each of these heights, in degrees. It starts half a step off the axes, so that a
// flat object is never seen edge on.
constexpr std::array kElevations{20.0, 0.0, 40.0};
constexpr int kViewsInCircle = 12;
constexpr double kAzimuthStep = 360.0 / kViewsInCircle;

// Lambert shading, from a lamp above and to the left of the viewer. The two sum to less than 1, so that a white
// face still shows against the white ground.
constexpr float kAmbientLight = 0.3F;
constexpr float kDiffuseLight = 0.65F;

/// Twice the area on the canvas, below which a triangle is taken to be edge on.
constexpr float kLeastDoubleArea = 1e-9F;
/// A pixel this far outside a triangle, in barycentric weight, is drawn too, so that rounding leaves no cracks.
constexpr float kEdgeTolerance = 1e-5F;

cv::Matx33f camera_rotation(double azimuth_degrees, double elevation_degrees) {
  const double a = azimuth_degrees * std::numbers::pi / 180;
  const double e = elevation_degrees * std::numbers::pi / 180;
  return cv::Matx33d(1, 0, 0, 0, std::cos(e), -std::sin(e), 0, std::sin(e), std::cos(e)) *
         cv::Matx33d(std::cos(a), 0, -std::sin(a), 0, 1, 0, std::sin(a), 0, std::cos(a));
}

/// The nearest pixel of a texture that repeats, and whose v runs upwards.
cv::Vec3f texel(const cv::Mat& texture, const cv::Vec2f& uv) {
  const auto wrapped = [](float coordinate, int size) {
    return std::clamp(cvFloor((coordinate - std::floor(coordinate)) * static_cast<float>(size)), 0, size - 1);
  };
  const int row = texture.rows - 1 - wrapped(uv[1], texture.rows);
  const int column = wrapped(uv[0], texture.cols);
  return cv::Vec3f(texture.at<cv::Vec3b>(row, column)) / 255;
}

/// The grey level of a white face with this normal, on whichever of its sides is towards the viewer.
float brightness_of(const cv::Vec3f& normal) {
  const cv::Vec3f towards_lamp(-0.35F, -0.5F, 0.79F);
  const float cosine = cv::normalize(normal).dot(towards_lamp) * (normal[2] > 0 ? 1.0F : -1.0F);
  return 255 * (kAmbientLight + kDiffuseLight * std::max(cosine, 0.0F));
}

/// An orthographic z-buffer. Faces are lit from both sides, since scraped meshes wind either way.
class Canvas {
 public:
  Canvas(const Mesh& mesh, const cv::Matx33f& rotation) : mesh_(mesh) {
    screen_.reserve(mesh.vertices.size());
    for (const Mesh::Vertex& vertex : mesh.vertices) {
      const cv::Vec3f turned = rotation * vertex.position * kRadius;
      screen_.emplace_back(kCanvasSide / 2.0F + turned[0], kCanvasSide / 2.0F - turned[1], turned[2]);
    }

    // What can be seen through is laid over the rest, from the back to the front.
    std::vector<std::pair<float, std::size_t>> translucent;
    for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
      const auto& [corners, material] = mesh.triangles[i];
      if (mesh.materials[material].opacity < 1) {
        translucent.emplace_back(screen_[corners[0]][2] + screen_[corners[1]][2] + screen_[corners[2]][2], i);
      } else {
        draw(mesh.triangles[i]);
      }
    }
    std::ranges::sort(translucent);
    for (const auto& [depth, i] : translucent) draw(mesh.triangles[i]);
  }

  cv::Mat image() const { return resized(colour_, {kViewSide, kViewSide}); }

 private:
  void draw(const Mesh::Triangle& triangle) {
    const auto [i, j, k] = triangle.corners;
    const cv::Vec3f a = screen_[i];
    const cv::Vec3f b = screen_[j];
    const cv::Vec3f c = screen_[k];

    const auto pixels_along = [&](int axis) {
      const auto [low, high] = std::minmax({a[axis], b[axis], c[axis]});
      return std::pair(std::max(0, cvCeil(low)), std::min(kCanvasSide - 1, cvFloor(high)));
    };
    const auto [left, right] = pixels_along(0);
    const auto [top, bottom] = pixels_along(1);
    const cv::Vec3f normal = (b - a).cross(c - a);
    if (left > right || top > bottom || std::abs(normal[2]) < kLeastDoubleArea) return;

    const float shade = brightness_of(normal);
    const auto& [texture, opacity] = mesh_.materials[triangle.material];
    const auto& vertices = mesh_.vertices;

    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        // u, v and w are the barycentric weights of a, b and c at this pixel.
        const cv::Vec2f p(static_cast<float>(x) - a[0], static_cast<float>(y) - a[1]);
        const float v = (p[0] * (c[1] - a[1]) - p[1] * (c[0] - a[0])) / normal[2];
        const float w = (p[1] * (b[0] - a[0]) - p[0] * (b[1] - a[1])) / normal[2];
        const float u = 1 - v - w;
        const float depth = u * a[2] + v * b[2] + w * c[2];
        if (std::min({u, v, w}) < -kEdgeTolerance || depth <= nearest_(y, x)) continue;

        cv::Vec3f colour = u * vertices[i].colour + v * vertices[j].colour + w * vertices[k].colour;
        if (!texture.empty())
          colour = colour.mul(texel(texture, u * vertices[i].uv + v * vertices[j].uv + w * vertices[k].uv));
        if (opacity < 1) {
          colour_(y, x) = opacity * shade * colour + (1 - opacity) * cv::Vec3f(colour_(y, x));
        } else {
          colour_(y, x) = shade * colour;
          nearest_(y, x) = depth;
        }
      }
    }
  }

  const Mesh& mesh_;
  std::vector<cv::Vec3f> screen_;  ///< Each vertex's column and row, and its height towards the viewer.
  cv::Mat3b colour_ = cv::Mat3b(kCanvasSide, kCanvasSide, cv::Vec3b::all(255));
  cv::Mat1f nearest_ = cv::Mat1f(kCanvasSide, kCanvasSide, -2 * kRadius);
};

}  // namespace

void render_views(const Mesh& mesh, const std::function<void(const cv::Mat&)>& visit) {
  for (const double elevation : kElevations) {
    for (int step = 0; step < kViewsInCircle; ++step) {
      const double azimuth = kAzimuthStep * (step + 0.5);
      visit(Canvas(mesh, camera_rotation(azimuth, elevation)).image());
    }
  }
}

}  // namespace lupi
