#pragma once

#include "core/option_table.h"
#include "extract/media/raster.h"

namespace lupi {

/// The value of the option `range`. The default finds a range for each picture or clip.
struct RangeRule {
  std::optional<ValueRange> fixed{};
  /// Values keep the range that their file states, or that of their type. A clip of 16-bit grey frames is scaled by
  /// `depth_range`.
  bool unstretched = false;
  std::string spelling = "auto";  ///< As it was given, for cache keys.

  /// Parsing throws a UsageError if the option is malformed.
  void declare(OptionTable& table);
};

/// The usual range of values of this OpenCV depth: all of an integer's, or 0 to 1.
ValueRange range_of_type(int depth);

/// From zero to a little beyond the far end of a 16-bit depth map. None if the map is empty.
std::optional<ValueRange> depth_range(const cv::Mat& depth);

/// Finds the one range in which to show a picture, the pages of a stack or the frames of a clip.
class RangeSurvey {
 public:
  /// False for an ordinary 8-bit picture, whose values are shown as they are.
  static bool is_needed_for(const Raster& raster);

  void add(const Raster& raster);

  /// For pictures of this OpenCV depth.
  ValueRange range(int depth) const;

 private:
  void add_labels(const Raster& raster);
  void add_measurements(const Raster& raster);

  bool only_masks_ = true;
  bool has_void_label_ = false;
  ValueRange labels_;

  ValueRange stated_;
  ValueRange in_use_;  ///< Without hot pixels and holes.
  ValueRange known_;   ///< With them.
};

}  // namespace lupi
