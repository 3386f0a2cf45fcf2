#pragma once

#include <optional>
#include <vector>

#include "extract/input.h"

namespace lupi {

/// The numbers after the class on a line of a YOLO file. They are one of
///
///   x y width height                      a box, by its centre
///   x y width height  x y [visibility]…   a box and its keypoints
///   x y  x y  x y…                        a polygon, or an oriented box
///
/// in fractions of the image. A confidence, a track id or both may follow any of them.
struct YoloLine {
  std::vector<double> numbers{};
  bool ends_in_digits = false;  ///< The last number is written as a track id is, without a decimal mark.
};

/// What is known of a line besides its numbers.
struct YoloContext {
  std::optional<std::size_t> keypoint_values{};  ///< As in YoloDataset.
  bool lines_differ = false;  ///< The file's long lines differ in length, which only polygons do.
};

bool is_yolo_fraction(double value);

/// The box that the line stands for. Throws if it could be either of two.
Region yolo_box(const YoloLine& line, const YoloContext& context);

}  // namespace lupi
