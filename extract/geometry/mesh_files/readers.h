#pragma once

#include <string>

#include "core/error.h"
#include "extract/formats.h"
#include "extract/geometry/render.h"

namespace lupi {

/// The grey of a face that has no colour.
inline constexpr float kPlainGrey = 0.7F;

/// A mesh as its file places it.
struct Surface {
  Mesh mesh{};  ///< But for its vertices' positions.
  /// Doubles, since a survey's coordinates are in the millions and its details in centimetres.
  std::vector<cv::Vec3d> positions{};
  std::string up = "y";  ///< The axis that usually points up in this format.
  double rounding = 0;   ///< The most that a position may have lost by being read as a float.

  void add_vertex(const cv::Vec3d& position, const cv::Vec3f& colour, const cv::Vec2f& uv = {});

  /// The lowest and the highest coordinates of the triangles.
  std::pair<cv::Vec3d, cv::Vec3d> bounds() const;
};

/// The files are the mesh and its companions.
using MeshReader = Surface(const std::vector<fs::path>& files);
using MeshFormat = ReadableFormat<MeshReader>;

/// The registry of this family of formats.
const std::vector<MeshFormat>& readable_mesh_formats();

/// The whole file, unless it is empty or over the limit.
std::string read_mesh_file(const fs::path& path);

/// Refuses more faces or vertices than the limit.
void check_mesh_count(double count);

[[noreturn]] void fail_without_faces();

}  // namespace lupi
