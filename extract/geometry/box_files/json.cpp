// COCO, with one file for all images, and LabelMe, with a file for each.

#include <array>
#include <cmath>

#include "extract/geometry/box_files/readers.h"
#include "extract/geometry/coco.h"

namespace lupi {
namespace {

/// The bounds of a LabelMe shape; none for points and lines, which enclose nothing.
std::optional<Region> labelme_bounds(const Json& shape) {
  const std::string kind = json_text(json_member(shape, "shape_type"));
  const std::vector<double> points = json_numbers(json_member(shape, "points"));
  if (points.empty() || kind.starts_with("point") || kind.starts_with("line")) return std::nullopt;
  if (kind != "circle" || points.size() != 4) return bounds_of_points(points);

  // The centre, and a point on the rim.
  const double diameter = 2 * std::hypot(points[2] - points[0], points[3] - points[1]);
  return box_around(points[0], points[1], diameter, diameter);
}

bool is_coco_boxes(const FileHead& head) {
  // An empty file is claimed so that the reader can say that it is.
  return trim(head.bytes).empty() || coco_content(head) == CocoContent::boxes;
}

void read_coco_boxes(const fs::path& path, BoxUnions& boxes) {
  const CocoFile coco(path);
  for (const Json& annotation : coco.annotations()) {
    const Json& image = coco.image_of(annotation);
    const std::vector<double> bbox = json_numbers(json_member(annotation, "bbox"));
    if (image.is_null() || std::ranges::all_of(bbox, [](double value) { return std::isnan(value); })) continue;

    const std::string name = coco.file_name(image);
    const std::string where = fmt::format("{}, image {}", path.string(), name);
    if (bbox.size() != 4) fail("{}: a bbox has {} numbers, and not x, y, width and height", where, bbox.size());
    // A box that was dragged leftwards or upwards has a negative size.
    Region box = bounds_of_points(std::array{bbox[0], bbox[1], bbox[0] + bbox[2], bbox[1] + bbox[3]});
    box.frame_width = json_number(json_member(image, "width"), 0);
    box.frame_height = json_number(json_member(image, "height"), 0);

    std::string class_name = json_text(json_member(coco.category_of(annotation), "name"));
    if (class_name.empty()) class_name = json_text(json_member(annotation, "category_id"));
    boxes.add({.image = name, .class_name = class_name, .box = box}, where);
  }
  boxes.detect_fractions();
}

bool is_labelme(const FileHead& head) {
  const auto has_key = [&](std::string_view key) { return head.bytes.find(key) != std::string::npos; };
  return has_key("\"shapes\"") && (has_key("\"shape_type\"") || has_key("\"imagePath\""));
}

void read_labelme(const fs::path& path, BoxUnions& boxes) {
  const Json json = parse_json(read_text(path), path.string());
  for (const Json& shape : json_member(json, "shapes")) {
    std::optional<Region> box = labelme_bounds(shape);
    if (!box) continue;
    box->frame_width = json_number(json_member(json, "imageWidth"), 0);
    box->frame_height = json_number(json_member(json, "imageHeight"), 0);
    boxes.add({.class_name = json_text(json_member(shape, "label")), .box = *box}, path.string());
  }
}

}  // namespace

extern BoxFormat labelme_format() {
  return {.format = {.name = "LabelMe", .type = FileType::boxes, .extensions = ".json", .sniff = is_labelme},
          .read = read_labelme};
}

extern BoxFormat coco_boxes_format() {
  return {.format = {.name = "COCO boxes", .type = FileType::boxes, .extensions = ".json", .sniff = is_coco_boxes},
          .read = read_coco_boxes};
}

}  // namespace lupi
