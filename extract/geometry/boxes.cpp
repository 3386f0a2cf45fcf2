#include "extract/geometry/boxes.h"

#include <cmath>
#include <map>
#include <pugixml.hpp>

#include "core/csv.h"
#include "core/json.h"

namespace lupi {
namespace {

class BoxUnions {
 public:
  void add(const std::string& image, const Region& box, std::string_view where) {
    if (!std::isfinite(box.left + box.top + box.right + box.bottom + box.frame_width + box.frame_height) ||
        box.right < box.left || box.bottom < box.top) {
      fail("{}: a box lacks a coordinate, or ends before it starts", where);
    }
    Region& all = unions_.try_emplace(image, box).first->second;
    all.left = std::min(all.left, box.left);
    all.top = std::min(all.top, box.top);
    all.right = std::max(all.right, box.right);
    all.bottom = std::max(all.bottom, box.bottom);
  }

  std::vector<ImageBoxes> list() const {
    std::vector<ImageBoxes> images;
    images.reserve(unions_.size());
    for (const auto& [image, region] : unions_) images.emplace_back(image, region);
    return images;
  }

 private:
  std::map<std::string, Region> unions_;
};

/// Box files have no separators that are commas, so a comma is a decimal one.
double coordinate(std::string_view text) {
  std::string spelled(trim(text));
  std::ranges::replace(spelled, ',', '.');
  return to_number(spelled).value_or(std::nan(""));
}

void read_voc(const fs::path& path, BoxUnions& boxes) {
  const std::string bytes = read_file(path);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(bytes.data(), bytes.size());
  if (!parsed) fail("{} is not valid XML: {}", path.string(), parsed.description());
  const pugi::xml_node annotation = document.child("annotation");
  if (!annotation) fail("{} is not a Pascal VOC annotation", path.string());
  const pugi::xml_node size = annotation.child("size");
  for (const pugi::xml_node object : annotation.children("object")) {
    const auto edge = [&](const char* name) { return coordinate(object.child("bndbox").child_value(name)); };
    boxes.add("",
              {edge("xmin"), edge("ymin"), edge("xmax"), edge("ymax"), size.child("width").text().as_double(),
               size.child("height").text().as_double()},
              path.string());
  }
}

/// `class x y width height [confidence]` with the centre and size as shares of the image, or a polygon's corners.
void read_yolo(const fs::path& path, BoxUnions& boxes) {
  const std::string text = read_text(path);
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    const std::string where = fmt::format("{}, line {}", path.string(), ++number);
    std::vector<double> v;
    for (const std::string_view word : words_of(line)) v.push_back(coordinate(word));
    if (v.empty()) continue;
    const bool polygon = v.size() > 6 && v.size() % 2 == 1;
    if (v.size() < 5 ||
        !std::all_of(v.begin() + 1, v.begin() + 5, [](double share) { return share > -0.5 && share < 1.5; })) {
      fail("{}: a YOLO box is a class and four numbers from 0 to 1", where);
    }
    if (!polygon) boxes.add("", {v[1] - v[3] / 2, v[2] - v[4] / 2, v[1] + v[3] / 2, v[2] + v[4] / 2, 1, 1}, where);
    for (std::size_t i = 1; polygon && i < v.size(); i += 2)
      boxes.add("", {v[i], v[i + 1], v[i], v[i + 1], 1, 1}, where);
  }
}

void read_coco(const fs::path& path, BoxUnions& boxes) {
  const Json json = parse_json(read_text(path), path.string());
  try {
    std::map<Json, const Json*> images;
    for (const Json& image : json.at("images")) images[image.at("id")] = &image;
    for (const Json& annotation : json.at("annotations")) {
      if (!annotation.contains("bbox") || !images.contains(annotation.at("image_id"))) continue;
      const Json& image = *images[annotation["image_id"]];
      const auto [x, y, width, height] = annotation["bbox"].get<std::array<double, 4>>();
      boxes.add(image.at("file_name").get<std::string>(),
                {x, y, x + width, y + height, image.value("width", 0.0), image.value("height", 0.0)},
                path.string());
    }
  } catch (const Json::exception& error) {
    fail("{} is not a COCO annotation file: {}", path.string(), error.what());
  }
}

void read_box_table(const fs::path& path, BoxUnions& boxes) {
  const Csv csv(path);
  const auto image = csv.column({"path", "filename", "file", "image", "image_id", "id"});
  const auto left = csv.column({"xmin", "x1", "left", "x"});
  const auto top = csv.column({"ymin", "y1", "top", "y"});
  const auto right = csv.column({"xmax", "x2", "right"});
  const auto bottom = csv.column({"ymax", "y2", "bottom"});
  const auto width = csv.column({"width", "w"});
  const auto height = csv.column({"height", "h"});
  const bool corners = right && bottom;
  if (!left || !top || !(corners || (width && height))) {
    fail("{} needs the columns xmin, ymin, xmax and ymax, or x, y, width and height", path.string());
  }
  std::vector<Region> regions;
  double largest = 0;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const auto at = [&](std::optional<std::size_t> column) { return column ? csv.finite_number(row, *column) : 0; };
    // Beside corners, width and height are the image's.
    regions.push_back(corners ? Region{at(left), at(top), at(right), at(bottom), at(width), at(height)}
                              : Region{at(left), at(top), at(left) + at(width), at(top) + at(height)});
    largest = std::max({largest, regions.back().right, regions.back().bottom});
  }
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    if (largest < 1.01) regions[row].frame_width = regions[row].frame_height = 1;
    boxes.add(csv.text(row, image), regions[row], csv.place(row));
  }
}

}  // namespace

std::vector<ImageBoxes> read_boxes(const fs::path& path) {
  const std::string extension = extension_of(path);
  BoxUnions boxes;
  (extension == ".xml"    ? read_voc
   : extension == ".txt"  ? read_yolo
   : extension == ".json" ? read_coco
                          : read_box_table)(path, boxes);
  return boxes.list();
}

}  // namespace lupi
