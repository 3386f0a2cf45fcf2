#pragma once

#include <opencv2/core.hpp>

#include "extract/input.h"
#include "extract/media/value_range.h"

namespace lupi {

struct ImageRequest {
  std::optional<Region> region{};
  /// If positive, a JPEG may be decoded at a reduced size whose shorter side is at least this.
  int least_side = 0;
  RangeRule range{};
};

struct Picture {
  cv::Mat pixels;  ///< 8-bit RGB.
  /// The size at full resolution, in the units of `pixels`: smaller than it by less than a pixel.
  cv::Size2d extent{};
  cv::Size full_size{};

  Picture() = default;
  explicit Picture(cv::Mat rgb) : pixels(std::move(rgb)), extent(pixels.size()), full_size(pixels.size()) {}
};

/// The picture as a viewer shows it: scaled to 8 bits, turned, and on a ground where it is transparent.
/// Of a stack, the middle page.
Picture decode_image(std::string_view bytes, const ImageRequest& request = {});

/// The same for each page of a stack, or for the one picture of any other file.
void for_each_page(std::string_view bytes, const ImageRequest& request,
                   const std::function<void(const Picture&)>& visit);

/// The same for pixels in memory, which are copied. Throws if the buffer's shape is impossible.
Picture picture_from_pixels(const PixelBuffer& buffer, const ImageRequest& request = {});

/// The first picture of a file, as it is stored.
Raster decode_raster(std::string_view bytes);

/// Scales to `size`, averaging where it shrinks.
cv::Mat resized(const cv::Mat& image, cv::Size size);

/// `size` times `factor`, with each side kept between `least` and `most`.
cv::Size scaled_size(cv::Size size, double factor, int least, int most);

void write_image(const fs::path& path, const cv::Mat& rgb);

}  // namespace lupi
