#pragma once

#include <tiffio.h>

#include <opencv2/core.hpp>
#include <vector>

namespace lupi {

/// A numeric tag of the current page, or its default. `Value` must be the type that libtiff gives for the tag.
template <class Value>
Value tiff_tag(TIFF* tiff, std::uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

/// Throws if it is over the limit.
cv::Size tiff_page_size(TIFF* tiff);

/// These bands of the current page as the channels of one image, from strips or tiles, interleaved or planar.
/// Unsigned samples of up to 16 bits come as 8-bit or 16-bit values, unscaled, and all others as floats.
cv::Mat read_tiff_bands(TIFF* tiff, const std::vector<int>& bands);

}  // namespace lupi
