// The mesh formats, and how what they hold becomes a mesh to draw.

#include <cfloat>

#include "extract/formats.h"
#include "extract/geometry/mesh_files/readers.h"
#include "extract/registry.h"

namespace lupi {

const std::vector<MeshFormat>& readable_mesh_formats() {
  static const std::vector<MeshFormat> all{
      LUPI_ENTRY(MeshFormat, obj_format),  LUPI_ENTRY(MeshFormat, off_format),
      LUPI_ENTRY(MeshFormat, ply_format),  LUPI_ENTRY(MeshFormat, stl_format),
      LUPI_ENTRY(MeshFormat, gltf_format), LUPI_ENTRY(MeshFormat, collada_format),
  };
  return all;
}

namespace {

/// Removes the triangles that would not show, so that they have no say in the scale.
void drop_unseen_triangles(Surface& surface) {
  constexpr float kClear = 0.02F;
  Mesh& mesh = surface.mesh;
  std::erase_if(mesh.triangles, [&](const Mesh::Triangle& triangle) {
    const auto [a, b, c] = triangle.corners;
    const std::vector<cv::Vec3d>& at = surface.positions;
    return (at[b] - at[a]).cross(at[c] - at[a]) == cv::Vec3d();
  });

  const auto is_clear = [&](const Mesh::Triangle& triangle) {
    return mesh.materials[triangle.material].opacity < kClear;
  };
  if (!std::ranges::all_of(mesh.triangles, is_clear)) {
    std::erase_if(mesh.triangles, is_clear);
    return;
  }
  // Some exporters write transparency where opacity belongs.
  for (Mesh::Material& material : mesh.materials) material.opacity = 1;
}

/// Turns `up` to y, and fits the triangles into the unit ball.
void stand_upright(Surface& surface, const std::string& up) {
  const auto [low, high] = surface.bounds();
  const cv::Vec3d centre = low / 2 + high / 2;
  double radius = 0;
  for (const Mesh::Triangle& triangle : surface.mesh.triangles) {
    for (const std::uint32_t corner : triangle.corners)
      radius = std::max(radius, cv::norm(surface.positions[corner] - centre));
  }
  if (radius == 0 || !std::isfinite(radius)) fail("the mesh has no finite extent");

  const int axis = up.back() - 'x';
  const double sign = up[0] == '-' ? -1 : 1;
  for (std::size_t i = 0; i < surface.positions.size(); ++i) {
    const cv::Vec3d p = (surface.positions[i] - centre) / radius;
    surface.mesh.vertices[i].position = cv::Vec3d(p[(axis + 2) % 3], sign * p[axis], sign * p[(axis + 1) % 3]);
  }
}

/// Formats that have no type for a colour hold either fractions or bytes.
void scale_byte_colours(Mesh& mesh) {
  constexpr float kBrightestFraction = 2;  // A material may overshoot a little.
  const auto is_bytes = [&](const Mesh::Vertex& vertex) {
    return cv::norm(vertex.colour, cv::NORM_INF) > kBrightestFraction;
  };
  for (Mesh::Vertex& vertex : mesh.vertices) {
    if (is_bytes(vertex)) vertex.colour /= 255;
  }
}

}  // namespace

std::vector<Format> mesh_formats() { return without_readers(readable_mesh_formats()); }

void Surface::add_vertex(const cv::Vec3d& position, const cv::Vec3f& colour, const cv::Vec2f& uv) {
  if (!std::isfinite(position[0] + position[1] + position[2] + uv[0] + uv[1])) fail("a vertex is not finite");
  positions.push_back(position);
  mesh.vertices.push_back({.position = {}, .colour = colour, .uv = uv});
}

std::pair<cv::Vec3d, cv::Vec3d> Surface::bounds() const {
  cv::Vec3d low = cv::Vec3d::all(DBL_MAX);
  cv::Vec3d high = -low;
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    for (const std::uint32_t corner : triangle.corners) {
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], positions[corner][axis]);
        high[axis] = std::max(high[axis], positions[corner][axis]);
      }
    }
  }
  return {low, high};
}

void check_mesh_count(double count) {
  constexpr double kMostFaces = 5e6;
  if (count > kMostFaces) fail("{:.0f} faces or vertices is over the limit of {:.0f}", count, kMostFaces);
}

void fail_without_faces() {
  fail("the file has no faces, and point clouds are not read; make a surface of it first");
}

std::string read_mesh_file(const fs::path& path) {
  constexpr std::uint64_t kLargestMeshFile = 512U << 20U;
  const InputFile file(path);
  if (file.size() == 0) fail("empty file");
  if (file.size() > kLargestMeshFile) fail("over the limit of {} MB for a mesh", kLargestMeshFile >> 20U);
  return file.read(0, file.size());
}

Mesh load_mesh(const std::vector<fs::path>& files, const std::string& up) {
  MeshReader* const read = reader_for(readable_mesh_formats(), FileHead::read(files[0]));
  if (read == nullptr) fail("meshes are read from OBJ, OFF, PLY, STL, glTF and COLLADA files");
  Surface surface = read(files);

  drop_unseen_triangles(surface);
  if (surface.mesh.triangles.empty()) fail_without_faces();
  scale_byte_colours(surface.mesh);
  stand_upright(surface, up == "auto" ? surface.up : up);
  return std::move(surface.mesh);
}

}  // namespace lupi
