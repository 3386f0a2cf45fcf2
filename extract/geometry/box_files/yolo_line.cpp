#include "extract/geometry/box_files/yolo_line.h"

#include <cmath>

#include "core/error.h"
#include "extract/geometry/box_files/box_unions.h"

namespace lupi {
namespace {

using Coordinates = std::span<const double>;

constexpr std::size_t kBoxNumbers = 4;
constexpr std::size_t kLongestTail = 2;  // A confidence and a track id.

bool is_whole_number(double value) { return value >= 0 && value == std::floor(value); }
bool is_confidence_or_id(double value) { return (value >= 0 && value <= 1) || is_whole_number(value); }

/// Whether a point is in a box that has been grown on each side by `margin` times its size.
bool lies_near(const Region& box, double x, double y, double margin) {
  const double across = margin * (box.right - box.left);
  const double down = margin * (box.bottom - box.top);
  return x >= box.left - across && x <= box.right + across && y >= box.top - down && y <= box.bottom + down;
}

Region leading_box(Coordinates numbers) { return box_around(numbers[0], numbers[1], numbers[2], numbers[3]); }

/// Whether values are keypoints of `stride` numbers, most of which lie in the box. A hidden one may be anywhere.
bool are_keypoints_of(const Region& box, Coordinates values, std::size_t stride) {
  constexpr double kMargin = 0.15;      // A hand or a foot often sticks out of a box.
  constexpr double kLeastInside = 0.8;  // And so may a few that were guessed.
  constexpr double kLeastVisibility = 0.5;
  constexpr int kFewestToExcuse = 3;  // So many sure keypoints in the box excuse doubtful ones outside it.
  int shown = 0;
  int inside = 0;
  bool doubtful_outside = false;
  for (std::size_t at = 0; at + stride <= values.size(); at += stride) {
    const double visibility = stride == 3 ? values[at + 2] : 1;
    if (visibility != 2 && (visibility < 0 || visibility > 1)) return false;
    if (visibility == 0 || (values[at] <= 0 && values[at + 1] <= 0)) continue;

    const bool in_box = lies_near(box, values[at], values[at + 1], kMargin);
    if (visibility < kLeastVisibility && !in_box) {
      doubtful_outside = true;
    } else {
      ++shown;
      inside += in_box ? 1 : 0;
    }
  }
  if (shown == 0) return values[0] <= 0 && values[1] <= 0;
  return inside >= kLeastInside * shown && (!doubtful_outside || inside >= kFewestToExcuse);
}

bool leading_box_is_in_image(Coordinates numbers) {
  constexpr double kOverhang = 0.05;
  const Region image{.right = 1, .bottom = 1};
  const Region box = leading_box(numbers);
  return numbers[2] > 0 && numbers[3] > 0 && lies_near(image, box.left, box.top, kOverhang) &&
         lies_near(image, box.right, box.bottom, kOverhang);
}

bool could_be_box_with_keypoints(Coordinates numbers) {
  if (!leading_box_is_in_image(numbers)) return false;
  const Coordinates rest = numbers.subspan(kBoxNumbers);
  for (std::size_t tail = 0; tail <= kLongestTail && tail < rest.size(); ++tail) {
    const Coordinates values = rest.first(rest.size() - tail);
    const bool is_tail = std::ranges::all_of(rest.last(tail), is_confidence_or_id) &&
                         (tail < kLongestTail || is_whole_number(rest.back()));
    for (const std::size_t stride : {2, 3}) {
      if (is_tail && values.size() % stride == 0 && are_keypoints_of(leading_box(numbers), values, stride))
        return true;
    }
  }
  return false;
}

/// An oriented box is a parallelogram once it is in fractions of the image.
bool is_parallelogram(Coordinates corners) {
  constexpr double kRounding = 0.003;
  return corners.size() == 8 && std::abs(corners[0] + corners[4] - corners[2] - corners[6]) < kRounding &&
         std::abs(corners[1] + corners[5] - corners[3] - corners[7]) < kRounding;
}

/// How many pairs of a closed path's edges cross.
std::size_t count_crossings(Coordinates corners) {
  const auto side = [&](std::size_t edge, std::size_t point) {
    const auto at = [&](std::size_t index) { return corners[index % corners.size()]; };
    return (at(edge + 2) - at(edge)) * (at(point + 1) - at(edge + 1)) -
           (at(edge + 3) - at(edge + 1)) * (at(point) - at(edge));
  };
  const auto straddles = [&](std::size_t edge, std::size_t other) {
    return side(edge, other) * side(edge, other + 2) < 0;
  };
  std::size_t crossings = 0;
  for (std::size_t first = 0; first < corners.size(); first += 2) {
    for (std::size_t second = first + 4; second < corners.size(); second += 2) {
      crossings += straddles(first, second) && straddles(second, first) ? 1 : 0;
    }
  }
  return crossings;
}

/// Whether points, joined in order, are no outline: they zigzag across each other, or jump to 0, 0 and back.
bool is_tangled(Coordinates corners) {
  constexpr std::size_t kMostKeypoints = 150;  // COCO-WholeBody has 133.
  constexpr std::size_t kSlips = 2;            // An outline drawn by hand may cross itself this often,
  constexpr std::size_t kPointsPerSlip = 5;    // and a long one more often.
  const std::size_t points = corners.size() / 2;
  if (points > kMostKeypoints) return false;

  // An outline that passes through the image's corner also runs along an edge.
  bool at_origin = false;
  bool on_edge = false;
  for (std::size_t at = 0; at < corners.size(); at += 2) {
    at_origin = at_origin || (corners[at] <= 0 && corners[at + 1] <= 0);
    on_edge = on_edge || ((corners[at] <= 0) != (corners[at + 1] <= 0));
  }
  const bool jumps = at_origin && !on_edge && points > 4 && corners[0] > 0;
  return jumps || count_crossings(corners) > std::max(kSlips, points / kPointsPerSlip);
}

/// For points that could also be a box and its keypoints: whether that would be too much of a coincidence, since
/// the second point, which would be the box's size, continues the outline.
bool is_plainly_outline(Coordinates corners) {
  constexpr std::size_t kManyPoints = 8;  // More keypoints than this seldom form a path that never crosses.
  constexpr double kSmall = 0.55;         // Of the box; its centre would be a corner of the outline.
  const Region all = bounds_of_points(corners);
  if (is_parallelogram(corners)) return true;
  if (all.right - all.left < kSmall * corners[2] && all.bottom - all.top < kSmall * corners[3]) return true;

  const bool closed = corners[0] == corners[corners.size() - 2] && corners[1] == corners.back();
  const bool continues = lies_near(bounds_of_points(corners.subspan(kBoxNumbers)), corners[2], corners[3], 0.5);
  return continues && (closed || corners.size() > 2 * kManyPoints);
}

/// The line without its confidence and track id, if it is a polygon.
Coordinates polygon_corners(const YoloLine& line) {
  const Coordinates numbers = line.numbers;
  if (numbers.size() % 2 == 1) return numbers.first(numbers.size() - 1);
  const Coordinates shorter = numbers.first(numbers.size() - kLongestTail);
  if (!line.ends_in_digits || numbers.back() == 0 || shorter.size() <= kBoxNumbers) return numbers;
  if (numbers.back() > 1) return shorter;

  // The last pair is a corner on the image's bottom edge, or a confidence and the first track.
  constexpr double kBeside = 0.25;
  constexpr double kFarOff = 1.25;
  constexpr std::size_t kTracedPoints = 12;  // A traced outline takes small steps.
  const auto is_within = [&](double margin) {
    return lies_near(bounds_of_points(shorter), numbers[shorter.size()], 1, margin);
  };
  const bool closes = numbers[0] == numbers[shorter.size()] && numbers[1] == 1;
  if (closes || is_parallelogram(numbers) || is_within(kBeside)) return numbers;
  if (is_parallelogram(shorter) || shorter.size() >= 2 * kTracedPoints || !is_within(kFarOff)) return shorter;
  fail(
      "the last two numbers may be a corner, or a confidence and a track id; write the corner's 1 as 1.0, or "
      "remove the other two");
}

/// Whether the numbers after the first four can only be a confidence and a track id.
bool is_box_with_tail(const YoloLine& line, const YoloContext& context) {
  const Coordinates tail = Coordinates(line.numbers).subspan(kBoxNumbers);
  if (tail.size() > kLongestTail || !std::ranges::all_of(tail, is_confidence_or_id)) return false;
  if (tail.size() < kLongestTail || tail[0] > 1 || tail[1] > 1) return true;
  return line.ends_in_digits && !context.lines_differ && leading_box_is_in_image(line.numbers);
}

}  // namespace

bool is_yolo_fraction(double value) {
  constexpr double kOverhang = 0.5;
  return value > -kOverhang && value < 1 + kOverhang;
}

Region yolo_box(const YoloLine& line, const YoloContext& context) {
  const Coordinates numbers = line.numbers;
  if (numbers.size() < kBoxNumbers || !std::ranges::all_of(numbers.first(kBoxNumbers), is_yolo_fraction)) {
    fail("a YOLO box is a class and four numbers from 0 to 1");
  }
  const std::size_t after_box = numbers.size() - kBoxNumbers;
  const std::size_t stated = context.keypoint_values.value_or(0);
  const bool as_stated = stated > 0 && after_box >= stated && after_box <= stated + kLongestTail;
  if (as_stated || is_box_with_tail(line, context)) return leading_box(numbers);
  if (after_box == 1)
    fail("the number after the box is no confidence or track id; give a turned box by its corners");

  const bool could_be_pose = !context.lines_differ && could_be_box_with_keypoints(numbers);
  // Keypoints with a visibility end in 1 too, so they are looked for before the tail is.
  const Coordinates pairs = numbers.first(numbers.size() - numbers.size() % 2);
  const Coordinates body = pairs.first(pairs.size() - (line.ends_in_digits && pairs.size() > 6 ? 2 : 0));
  const bool could_be_polygon = std::ranges::all_of(body, is_yolo_fraction);
  if (could_be_pose && (!could_be_polygon || is_tangled(body))) return leading_box(numbers);

  const Coordinates corners = polygon_corners(line);
  const bool in_image = std::ranges::all_of(corners, is_yolo_fraction);
  if (could_be_pose && (!in_image || is_tangled(corners))) return leading_box(numbers);
  const bool no_keypoints = context.lines_differ || context.keypoint_values == 0U;
  if (in_image && (no_keypoints || (could_be_pose ? is_plainly_outline(corners) : !is_tangled(corners)))) {
    return bounds_of_points(corners);
  }
  fail(
      "{} numbers may be a polygon, or a box and its keypoints; put a data.yaml beside the labels, with names, and "
      "with kpt_shape if they are keypoints",
      numbers.size());
}

}  // namespace lupi
