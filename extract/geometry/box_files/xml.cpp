// Pascal VOC, with a file for each image, and CVAT, with one file for all.

#include <boost/regex.hpp>
#include <cmath>
#include <numbers>
#include <pugixml.hpp>

#include "extract/geometry/box_files/readers.h"

namespace lupi {
namespace {

/// The name of the first element.
std::string xml_root_name(const FileHead& head) {
  static const boost::regex element(R"(<([A-Za-z_][\w:.-]{0,100}))");
  std::string text = head.bytes.substr(0, 4096);
  std::erase(text, '\0');  // So that UTF-16 reads as well.
  boost::smatch match;
  return boost::regex_search(text, match, element) ? match.str(1) : "";
}

pugi::xml_document parse_xml_file(const fs::path& path) {
  const std::string bytes = read_file(path);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(bytes.data(), bytes.size());
  if (!parsed) fail("{} is not valid XML: {}", path.string(), parsed.description());
  return document;
}

/// The upright bounds of a CVAT shape; none for points, lines and tags, which enclose nothing.
std::optional<Region> cvat_bounds(const pugi::xml_node& shape) {
  const auto number = [&](const char* name) { return box_coordinate(shape.attribute(name).value()); };
  const double angle = shape.attribute("rotation").as_double() * std::numbers::pi / 180;
  const double cosine = std::abs(std::cos(angle));
  const double sine = std::abs(std::sin(angle));

  const std::string_view kind = shape.name();
  if (kind == "box") {
    const double width = number("xbr") - number("xtl");
    const double height = number("ybr") - number("ytl");
    return box_around(number("xtl") + width / 2, number("ytl") + height / 2, width * cosine + height * sine,
                      width * sine + height * cosine);
  }
  if (kind == "ellipse") {
    return box_around(number("cx"), number("cy"), 2 * std::hypot(number("rx") * cosine, number("ry") * sine),
                      2 * std::hypot(number("rx") * sine, number("ry") * cosine));
  }
  if (kind == "mask") {
    return Region{.left = number("left"),
                  .top = number("top"),
                  .right = number("left") + number("width"),
                  .bottom = number("top") + number("height")};
  }
  if (kind != "polygon") return std::nullopt;
  std::vector<double> coordinates;
  for (const std::string& point : split(shape.attribute("points").value(), ';')) {
    for (const std::string& value : split(point, ',')) coordinates.push_back(box_coordinate(value));
  }
  return bounds_of_points(coordinates);
}

bool is_voc(const FileHead& head) { return xml_root_name(head) == "annotation"; }

void read_voc(const fs::path& path, BoxUnions& boxes) {
  const pugi::xml_document document = parse_xml_file(path);
  const pugi::xml_node annotation = document.child("annotation");
  if (!annotation) fail("{} is not a Pascal VOC or CVAT annotation; export VOC, YOLO or COCO", path.string());

  const pugi::xml_node size = annotation.child("size");
  for (const pugi::xml_node object : annotation.children("object")) {
    const auto edge = [&](const char* name) { return box_coordinate(object.child("bndbox").child_value(name)); };
    boxes.add({.class_name = std::string(trim(object.child_value("name"))),
               .box = {.left = edge("xmin"),
                       .top = edge("ymin"),
                       .right = edge("xmax"),
                       .bottom = edge("ymax"),
                       .frame_width = size.child("width").text().as_double(),
                       .frame_height = size.child("height").text().as_double()}},
              path.string());
  }
}

bool is_cvat(const FileHead& head) { return xml_root_name(head) == "annotations"; }

void read_cvat(const fs::path& path, BoxUnions& boxes) {
  const pugi::xml_document document = parse_xml_file(path);
  const pugi::xml_node annotations = document.child("annotations");
  if (!annotations.child("track").empty()) {
    fail("{} holds tracks through a video; export it as 'CVAT for images', with its frames", path.string());
  }

  for (const pugi::xml_node image : annotations.children("image")) {
    const std::string name = image.attribute("name").value();
    for (const pugi::xml_node shape : image.children()) {
      std::optional<Region> box = cvat_bounds(shape);
      if (!box) continue;
      box->frame_width = image.attribute("width").as_double();
      box->frame_height = image.attribute("height").as_double();
      boxes.add({.image = name, .class_name = shape.attribute("label").value(), .box = *box},
                fmt::format("{}, image {}", path.string(), name));
    }
  }
}

}  // namespace

extern BoxFormat cvat_format() {
  return {.format = {.name = "CVAT", .type = FileType::boxes, .extensions = ".xml", .sniff = is_cvat},
          .read = read_cvat};
}

extern BoxFormat voc_format() {
  return {.format = {.name = "Pascal VOC", .type = FileType::boxes, .extensions = ".xml", .sniff = is_voc},
          .read = read_voc};
}

}  // namespace lupi
