#pragma once

#include <functional>
#include <limits>
#include <opencv2/core.hpp>
#include <optional>

namespace lupi {

inline constexpr double kMaxPixels = 250e6;

/// Throws if a picture of this size is over the limit.
void check_pixels(double width, double height);

/// The values that are shown as black and as white. The default holds no value.
struct ValueRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  double span() const { return high - low; }
  void include(const ValueRange& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

/// The range of an unsigned integer with so many bits.
inline ValueRange range_of_bits(int bits) { return {.low = 0, .high = std::ldexp(1.0, bits) - 1}; }

/// A picture or a frame as its file stores it, with what the file says about how to show it.
struct Raster {
  cv::Mat values{};  ///< Grey or RGB; 8-bit, 16-bit or float.
  cv::Mat alpha{};   ///< 8-bit. Empty if the picture is opaque.

  /// Only where it says more than the type of `values` does.
  std::optional<ValueRange> stated_range{};
  std::optional<double> no_data{};
  bool low_is_white = false;
  bool lossy = false;  ///< Its values are not exact, so it is no mask of labels.

  int orientation = 1;      ///< EXIF's code, 1 to 8.
  double pixel_aspect = 1;  ///< A pixel's width over its height.

  /// Of a JPEG that was decoded at 1 / `reduction` of its size.
  cv::Size full_size{};
  int reduction = 1;
};

/// Decodes a page of a file, or a frame of a clip, when it is called.
using LazyRaster = std::function<Raster()>;
using RasterVisitor = std::function<void(const LazyRaster&)>;

/// From interleaved grey or RGB samples. A second or fourth channel is alpha, and `opaque` is its highest value.
Raster raster_from_channels(const cv::Mat& samples, double opaque);

/// For files whose colours are stored multiplied by their alpha.
void undo_premultiplication(Raster& raster);

}  // namespace lupi
