#pragma once

#include "extract/media/value_range.h"

namespace lupi {

/// Turns the rasters of one picture, stack or clip into 8-bit RGB, all on one scale and one ground. Were each
/// frame scaled alone, a clip would flicker.
class Display {
 public:
  /// Visits every raster of the stack or clip, from the start.
  using Pass = std::function<void(const RasterVisitor&)>;

  /// `pass` is called at most once, and not for ordinary 8-bit pictures. Leave it out for a single picture.
  explicit Display(RangeRule rule, Pass pass = {}, bool is_clip = false)
      : rule_(std::move(rule)), is_clip_(is_clip), pass_(std::move(pass)) {}

  /// With square pixels, and not yet turned. The result may share the raster's memory.
  cv::Mat rgb(const Raster& raster);

 private:
  ValueRange range_for(const Raster& raster);
  void survey(const Raster& raster);

  RangeRule rule_;
  bool is_clip_;
  Pass pass_;
  bool is_first_ = true;
  std::optional<RangeSurvey> survey_;
  std::optional<ValueRange> depth_range_;
  std::optional<bool> black_ground_;
};

/// Turns and flips an image as this EXIF orientation asks.
cv::Mat oriented(const cv::Mat& image, int orientation);

}  // namespace lupi
