#pragma once

#include <opencv2/core.hpp>

#include "extract/input.h"

namespace lupi {

inline constexpr double kMaxPixels = 250e6;

struct ImageRequest {
  std::optional<Region> region{};
  /// If positive, a JPEG may be decoded at a reduced size whose shorter side is at least this.
  int least_side = 0;
  /// Leaves a 16-bit grey image as it is, for depth maps.
  bool keep_depth = false;
};

struct Picture {
  cv::Mat pixels;  ///< 8-bit RGB.
  /// The size at full resolution, in the units of `pixels`: smaller than it by less than a pixel.
  cv::Size2d extent{};
  cv::Size full_size{};

  Picture() = default;
  explicit Picture(cv::Mat rgb) : pixels(std::move(rgb)), extent(pixels.size()), full_size(pixels.size()) {}
};

/// The picture as a viewer shows it: turned by its EXIF orientation, and composited on white.
Picture decode_image(std::string_view bytes, const ImageRequest& request = {});

/// Scales to `size`, averaging where it shrinks.
cv::Mat resized(const cv::Mat& image, cv::Size size);

/// `size` times `factor`, with each side kept between `least` and `most`.
cv::Size scaled_size(cv::Size size, double factor, int least, int most);

void write_image(const fs::path& path, const cv::Mat& rgb);

}  // namespace lupi
