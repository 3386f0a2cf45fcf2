// Geomview's OFF. Assimp's reader hangs on comments, drops faces of over nine corners, and misreads colours.
//
//   [ST][C][N]OFF
//   vertices faces edges
//   x y z [normal] [red green blue [alpha]] [s t]    for each vertex
//   corners index... [red green blue [alpha]]        for each face

#include <boost/regex.hpp>

#include "core/text.h"
#include "extract/geometry/mesh_files/polygon.h"
#include "extract/geometry/mesh_files/readers.h"

namespace lupi {
namespace {

/// The lines that hold something, without comments.
class OffLines {
 public:
  explicit OffLines(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  std::string_view next() {
    while (!rest_.empty()) {
      const auto* const end = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; });
      std::string_view line(rest_.begin(), end);
      rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
      line = trim(line.substr(0, line.find('#')));
      if (!line.empty()) return line;
    }
    fail("truncated mesh");
  }

  /// The numbers of the next line, and of further ones while there are fewer than `least`.
  const std::vector<double>& next_numbers(std::size_t least) {
    numbers_.clear();
    return at_least(least);
  }

  const std::vector<double>& at_least(std::size_t least) {
    while (numbers_.size() < least) add_numbers(next());
    return numbers_;
  }

  void add_numbers(std::string_view line) {
    for (const std::string_view word : words_of(line)) {
      const std::optional<double> number = to_number(word);
      if (!number) fail("'{:.40}' is not a number", word);
      numbers_.push_back(*number);
    }
  }

 private:
  std::string_view rest_;
  std::vector<double> numbers_;
};

struct OffHeader {
  bool colours = false;
  bool normals = false;
  std::size_t vertices = 0;
  std::size_t faces = 0;
};

std::size_t off_count(double number) {
  if (std::isnan(number) || number < 0 || number != std::floor(number)) fail("{} is no count or index", number);
  check_mesh_count(number);
  return static_cast<std::size_t>(number);
}

OffHeader read_off_header(OffLines& lines) {
  // The keyword is optional, and ModelNet fuses it with the counts.
  static const boost::regex keyword(R"((?:(?:ST|[CN]){0,3}(4?n?)OFF)?\s*(BINARY)?(.*))");
  const std::string first(lines.next().substr(0, 200));
  boost::smatch match;
  boost::regex_match(first, match, keyword);
  if (match.length(1) > 0 || match.length(2) > 0) fail("only OFF text in three dimensions is read");
  const std::string flags = first.substr(0, match.position(3));

  lines.add_numbers(match.str(3));
  const std::vector<double>& counts = lines.at_least(2);
  return {.colours = contains(flags, 'C'),
          .normals = contains(flags, 'N'),
          .vertices = off_count(counts[0]),
          .faces = off_count(counts[1])};
}

/// The colour that starts at a position, if three numbers are left.
std::optional<cv::Vec3f> off_colour(const std::vector<double>& numbers, std::size_t at) {
  if (numbers.size() < at + 3) return std::nullopt;
  return cv::Vec3d(numbers[at], numbers[at + 1], numbers[at + 2]);
}

Surface read_off(const std::vector<fs::path>& files) {
  const std::string text = read_mesh_file(files[0]);
  OffLines lines(text);
  const OffHeader header = read_off_header(lines);
  Surface surface{.up = "z"};
  surface.mesh.materials.emplace_back();

  for (std::size_t i = 0; i < header.vertices; ++i) {
    const std::vector<double>& numbers = lines.next_numbers(3);
    const std::optional<cv::Vec3f> colour =
        header.colours ? off_colour(numbers, header.normals ? 6 : 3) : std::nullopt;
    surface.add_vertex({numbers[0], numbers[1], numbers[2]}, colour.value_or(cv::Vec3f::all(kPlainGrey)));
  }

  PolygonCutter cutter;
  PolygonCutter::Corners corners;
  for (std::size_t i = 0; i < header.faces; ++i) {
    corners.resize(off_count(lines.next_numbers(1)[0]));
    const std::vector<double>& numbers = lines.at_least(1 + corners.size());
    const std::optional<cv::Vec3f> colour = off_colour(numbers, 1 + corners.size());
    for (std::size_t k = 0; k < corners.size(); ++k) {
      corners[k] = off_count(numbers[1 + k]);
      if (corners[k] >= header.vertices)
        fail("face {} has the vertex {}, and there are {}", i + 1, corners[k], header.vertices);
      if (!colour) continue;
      // A face with a colour of its own gets vertices of its own.
      const cv::Vec3d position = surface.positions[corners[k]];
      corners[k] = surface.positions.size();
      surface.add_vertex(position, *colour);
    }
    for (const auto& triangle : cutter.cut(corners, surface.positions))
      surface.mesh.triangles.push_back({.corners = triangle, .material = 0});
    check_mesh_count(static_cast<double>(std::max(surface.mesh.triangles.size(), surface.positions.size() / 4)));
  }
  return surface;
}

}  // namespace

extern MeshFormat off_format() {
  return {.format = {.name = "OFF", .type = FileType::mesh, .extensions = ".off"}, .read = read_off};
}

}  // namespace lupi
