#pragma once

#include <functional>
#include <opencv2/core.hpp>

#include "core/files.h"

namespace lupi {

/// Triangles inside the unit ball, with y up.
struct Mesh {
  struct Vertex {
    cv::Vec3f position;
    cv::Vec3f colour;  ///< In sRGB, from 0 to 1. It tints the texture, if there is one.
    cv::Vec2f uv;
  };
  struct Triangle {
    std::array<std::uint32_t, 3> corners;
    std::uint32_t material;
  };
  struct Material {
    cv::Mat texture{};  ///< May be empty.
    float opacity = 1;
  };

  std::vector<Vertex> vertices;
  std::vector<Triangle> triangles;
  std::vector<Material> materials;
};

/// `files` are the mesh and its companions; nothing else is read. `up` is an axis such as z or -y, or auto.
Mesh load_mesh(const std::vector<fs::path>& files, const std::string& up);

/// 36 shaded RGB views on white: every 30 degrees around, from 0, 20 and 40 degrees above. It needs no GPU.
void render_views(const Mesh& mesh, const std::function<void(const cv::Mat&)>& visit);

}  // namespace lupi
