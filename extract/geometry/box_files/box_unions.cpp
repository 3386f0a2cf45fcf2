#include "extract/geometry/box_files/box_unions.h"

#include <cmath>

#include "core/error.h"

namespace lupi {
namespace {

void grow_to_cover(Region& all, const Region& box) {
  all.left = std::min(all.left, box.left);
  all.top = std::min(all.top, box.top);
  all.right = std::max(all.right, box.right);
  all.bottom = std::max(all.bottom, box.bottom);
}

}  // namespace

void BoxUnions::add(const Annotation& annotation, std::string_view where) {
  const Region& box = annotation.box;
  if (!std::isfinite(box.left + box.top + box.right + box.bottom + box.frame_width + box.frame_height)) {
    fail("{}: a box lacks a coordinate", where);
  }
  // Such as -1, -1, -1, -1, which lies before the picture.
  if (box.left <= 0 && box.right <= 0) return;
  if (box.right < box.left || box.bottom < box.top) fail("{}: a box ends before it starts", where);
  if (box.right == box.left || box.bottom == box.top) return;

  Union& all = unions_.try_emplace(annotation.image, Union{.region = box}).first->second;
  grow_to_cover(all.region, box);
  if (!annotation.class_name.empty()) all.classes.insert(annotation.class_name);
}

void BoxUnions::detect_fractions() {
  constexpr double kLargestFraction = 1.5;  // A box may overhang the picture, but no object is a pixel wide.
  for (const auto& [image, all] : unions_) {
    if (std::max(all.region.right, all.region.bottom) > kLargestFraction) return;
  }
  for (auto& [image, all] : unions_) {
    all.region.frame_width = 1;
    all.region.frame_height = 1;
  }
}

std::vector<ImageBoxes> BoxUnions::list() const {
  std::vector<ImageBoxes> images;
  images.reserve(unions_.size());
  for (const auto& [image, all] : unions_) {
    images.push_back({.image = image, .region = all.region, .classes = {all.classes.begin(), all.classes.end()}});
  }
  return images;
}

Region bounds_of_points(std::span<const double> coordinates) {
  if (coordinates.size() < 2 || std::ranges::any_of(coordinates, [](double value) { return std::isnan(value); })) {
    return {.left = std::nan("")};
  }
  const auto point = [&](std::size_t at) {
    const double x = coordinates[at];
    const double y = coordinates[at + 1];
    return Region{.left = x, .top = y, .right = x, .bottom = y};
  };
  Region bounds = point(0);
  for (std::size_t at = 2; at + 1 < coordinates.size(); at += 2) grow_to_cover(bounds, point(at));
  return bounds;
}

Region box_around(double x, double y, double width, double height) {
  return {.left = x - width / 2, .top = y - height / 2, .right = x + width / 2, .bottom = y + height / 2};
}

double box_coordinate(std::string_view text) {
  std::string spelled(trim(text));
  std::ranges::replace(spelled, ',', '.');
  return to_number(spelled).value_or(std::nan(""));
}

}  // namespace lupi
