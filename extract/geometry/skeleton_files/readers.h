#pragma once

#include "extract/formats.h"
#include "extract/geometry/skeleton_files/layouts.h"
#include "extract/tables/array.h"

namespace lupi {

/// A file's people, and what the file says of their joints.
struct Recorded {
  NumberedFrames frames{};
  std::optional<JointLayout> layout{};  ///< If the file names its joints, or its format has only one order.
  LayoutFilter possible_layouts{};      ///< If something besides the number of joints narrows them down.
  bool some_joints_left_out = false;    ///< The layout may have more joints than the file.
  bool image_coordinates = false;       ///< So y points down.
  bool unnamed_axes = false;            ///< Nothing says that x comes before y.
};

/// Only OpenPose has more than one file to a clip.
using SkeletonReader = Recorded(const std::vector<fs::path>& files, const SkeletonOptions& options);
using SkeletonFormat = ReadableFormat<SkeletonReader>;

/// The registry of this family of formats.
const std::vector<SkeletonFormat>& readable_skeleton_formats();

/// From numbers without names: an array of [frames x] [people x] joints x values.
Recorded recorded_from_array(const Array& array, const SkeletonOptions& options);

/// From numbers without names: a row for each person in each frame, perhaps after the numbers of those two.
Recorded recorded_from_rows(const Features& rows, const SkeletonOptions& options);

/// Whether recorded_from_rows might read rows of this many numbers.
bool is_skeleton_row_width(Index width);

}  // namespace lupi
