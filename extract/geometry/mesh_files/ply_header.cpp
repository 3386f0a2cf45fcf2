#include "extract/geometry/mesh_files/ply_header.h"

#include "core/text.h"
#include "extract/geometry/mesh_files/readers.h"

namespace lupi {
namespace {

std::size_t ply_type_bytes(std::string_view type) {
  if (type == "double" || type.ends_with("64")) return 8;
  if (type.ends_with("char") || type.ends_with('8')) return 1;
  if (type.ends_with("short") || type.ends_with("16")) return 2;
  return 4;
}

void check_ply_size(const PlyHeader& header, std::string_view data) {
  std::size_t least = 0;
  std::size_t lines = 0;
  for (const PlyHeader::Element& element : header.elements) {
    least += element.count * (header.text ? element.properties.size() : element.least_bytes());
    lines += element.properties.empty() ? 0 : element.count;
  }
  const auto line_ends = [&] { return std::max(std::ranges::count(data, '\n'), std::ranges::count(data, '\r')); };
  if (least > data.size() || (header.text && std::cmp_greater(lines, line_ends() + 1))) fail("truncated mesh");
}

}  // namespace

std::size_t PlyHeader::Element::least_bytes() const {
  std::size_t total = 0;
  for (const Property& property : properties) total += property.bytes;
  return total;
}

PlyHeader parse_ply_header(std::string_view bytes) {
  constexpr std::size_t kLongestHeader = 1U << 20U;
  const std::size_t end = bytes.substr(0, kLongestHeader).find("end_header");
  const std::size_t line_end = bytes.find_first_of("\r\n", end);
  if (line_end == std::string_view::npos) fail("truncated mesh, or no PLY file: its header has no end");
  PlyHeader header{.size = line_end + (bytes.substr(line_end).starts_with("\r\n") ? 2 : 1)};

  for (const std::string_view line : lines_of(bytes.substr(0, end))) {
    const std::vector<std::string_view> words = words_of(line);
    if (words.size() < 3) continue;
    if (words[0] == "format") {
      header.text = words[1] == "ascii";
      header.big_endian = words[1] == "binary_big_endian";
    } else if (words[0] == "element") {
      const double count = to_number(words[2]).value_or(-1);
      if (std::isnan(count) || count < 0) fail("'{:.40}' is no count of elements", words[2]);
      check_mesh_count(count);
      header.elements.push_back({.name = std::string(words[1]), .count = static_cast<std::size_t>(count)});
    } else if (words[0] == "property" && !header.elements.empty()) {
      const bool list = words[1] == "list";
      header.elements.back().properties.push_back(
          {.name = std::string(words.back()), .bytes = ply_type_bytes(words[list ? 2 : 1]), .list = list});
    }
  }
  check_ply_size(header, bytes.substr(header.size));
  return header;
}

}  // namespace lupi
