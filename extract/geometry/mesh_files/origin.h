#pragma once

#include <opencv2/core.hpp>
#include <string>

namespace lupi {

// Assimp reads coordinates as floats, which at 5,400,000 metres are half a metre apart. These give a file's bytes
// with `origin` subtracted from each vertex, so that the digits that matter survive.

/// For OBJ and STL text, whose vertices are lines that start with v and with vertex. Other bytes stay as they are.
std::string move_vertex_lines(const std::string& bytes, const cv::Vec3d& origin);

std::string move_ply_vertices(const std::string& bytes, const cv::Vec3d& origin);

}  // namespace lupi
