#include "extract/geometry/mesh_files/origin.h"

#include <array>
#include <bit>

#include "core/error.h"
#include "core/text.h"
#include "extract/geometry/mesh_files/ply_header.h"

namespace lupi {
namespace {

/// Where x, y and z are among a vertex's values.
using AxisPlaces = std::array<std::size_t, 3>;

std::string moved_line(std::string_view line, const AxisPlaces& places, const cv::Vec3d& origin) {
  const std::vector<std::string_view> pieces = words_of(line);
  Strings words(pieces.begin(), pieces.end());
  for (int axis = 0; axis < 3; ++axis) {
    const std::size_t place = places[axis];
    const std::optional<double> value = place < words.size() ? to_number(words[place]) : std::nullopt;
    if (value) words[place] = fmt::format("{:.9f}", *value - origin[axis]);
  }
  return join(words, " ");
}

void move_stored_double(char* stored, double origin, bool big_endian) {
  std::array<char, sizeof(double)> bytes{};
  std::copy_n(stored, bytes.size(), bytes.begin());
  if (big_endian) std::ranges::reverse(bytes);
  bytes = std::bit_cast<decltype(bytes)>(std::bit_cast<double>(bytes) - origin);
  if (big_endian) std::ranges::reverse(bytes);
  std::ranges::copy(bytes, stored);
}

std::string move_ply_text(const std::string& bytes, const PlyHeader& header, const cv::Vec3d& origin) {
  const PlyHeader::Element& vertices = header.elements[0];
  AxisPlaces places{};
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    const std::string name(1, static_cast<char>('x' + axis));
    places[axis] =
        std::ranges::find(vertices.properties, name, &PlyHeader::Property::name) - vertices.properties.begin();
  }

  std::string moved = bytes.substr(0, header.size);
  std::size_t count = 0;
  for (const std::string_view line : lines_of(std::string_view(bytes).substr(header.size))) {
    if (trim(line).empty()) continue;
    moved += count < vertices.count ? moved_line(line, places, origin) : line;
    moved += '\n';
    ++count;
  }
  return moved;
}

}  // namespace

std::string move_vertex_lines(const std::string& bytes, const cv::Vec3d& origin) {
  const bool binary = bytes.find('\0') != std::string::npos;
  if (binary) return bytes;
  std::string moved;
  for (const std::string_view line : lines_of(bytes)) {
    const std::string_view text = trim(line);
    const std::string_view keyword = text.substr(0, text.find_first_of(" \t"));
    moved += keyword == "v" || keyword == "vertex" ? moved_line(line, {1, 2, 3}, origin) : line;
    moved += '\n';
  }
  return moved;
}

std::string move_ply_vertices(const std::string& bytes, const cv::Vec3d& origin) {
  const PlyHeader header = parse_ply_header(bytes);
  if (header.elements.empty() || header.elements[0].name != "vertex" ||
      std::ranges::any_of(header.elements[0].properties, &PlyHeader::Property::list)) {
    fail("the mesh is too far from the origin for its size; move it there");
  }
  if (header.text) return move_ply_text(bytes, header, origin);

  // Coordinates that are stored as floats have no more digits to lose.
  const PlyHeader::Element& vertices = header.elements[0];
  const std::size_t stride = vertices.least_bytes();
  std::string moved = bytes;
  std::size_t offset = header.size;
  for (const PlyHeader::Property& property : vertices.properties) {
    const bool is_axis = property.name == "x" || property.name == "y" || property.name == "z";
    for (std::size_t i = 0; is_axis && property.bytes == sizeof(double) && i < vertices.count; ++i) {
      move_stored_double(&moved[offset + i * stride], origin[property.name[0] - 'x'], header.big_endian);
    }
    offset += property.bytes;
  }
  return moved;
}

}  // namespace lupi
