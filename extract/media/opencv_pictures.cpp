#include <boost/crc.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "extract/extractor.h"
#include "extract/media/image_metadata.h"
#include "extract/media/picture_readers.h"
#include "extract/media/value_range.h"

namespace lupi {
namespace {

struct DecodedImage {
  cv::Mat samples{};
  std::string exif{};
};

/// OpenCV refuses over 2^30 pixels before it decodes, and that limit is fixed once the library is loaded. lupi's
/// own, lower one is checked here afterwards, and beforehand by read_image_metadata where a header is simple to
/// read.
DecodedImage decode_unchanged(std::string_view bytes) {
  const cv::_InputArray encoded(reinterpret_cast<const uchar*>(bytes.data()), static_cast<int>(bytes.size()));
  std::vector<int> block_types;
  std::vector<std::vector<uchar>> blocks;
  DecodedImage decoded;
  // OpenCV's own reasons are assertions, which would tell a user nothing.
  problem_of(
      [&] { decoded.samples = cv::imdecodeWithMetadata(encoded, block_types, blocks, cv::IMREAD_UNCHANGED); });
  if (decoded.samples.empty()) fail("not an image that can be decoded, or truncated");
  check_pixels(decoded.samples.cols, decoded.samples.rows);

  for (std::size_t i = 0; i < block_types.size(); ++i) {
    if (block_types[i] == cv::IMAGE_METADATA_EXIF) decoded.exif.assign(blocks[i].begin(), blocks[i].end());
  }
  return decoded;
}

/// PNG asks that samples with fewer significant bits be scaled up to 16, and not every writer does so.
ValueRange range_of_significant_bits(const cv::Mat& values, int bits) {
  const ValueRange unscaled = range_of_bits(bits);
  return cv::norm(values, cv::NORM_INF) <= unscaled.high ? unscaled : range_of_bits(16);
}

/// A mask that was saved without a palette gets one that is all black. With a ramp of greys, its labels show.
std::string with_grey_palette(std::string_view png, std::string_view palette) {
  std::string chunk = "PLTE";
  for (int level = 0; level < 256; ++level) chunk.append(3, static_cast<char>(level));
  boost::crc_32_type checksum;
  checksum.process_bytes(chunk.data(), chunk.size());

  const auto big_endian = [](std::uint32_t number) {
    return std::string{static_cast<char>(number >> 24U), static_cast<char>(number >> 16U),
                       static_cast<char>(number >> 8U), static_cast<char>(number)};
  };
  return std::string(png).replace(palette.data() - png.data(), palette.size(),
                                  big_endian(3 * 256) + chunk + big_endian(checksum.checksum()));
}

Raster decode_with_opencv(std::string_view bytes) {
  const ImageMetadata metadata = read_image_metadata(bytes);
  DecodedImage decoded = metadata.black_palette.empty()
                             ? decode_unchanged(bytes)
                             : decode_unchanged(with_grey_palette(bytes, metadata.black_palette));

  cv::Mat& samples = decoded.samples;
  if (samples.channels() >= 3) {
    cv::cvtColor(samples, samples, samples.channels() == 3 ? cv::COLOR_BGR2RGB : cv::COLOR_BGRA2RGBA);
  }
  Raster raster = raster_from_channels(samples, range_of_type(samples.depth()).high);

  // Of the other formats, only JPEG XL has EXIF, and its decoder has turned the picture already.
  raster.orientation = exif_orientation(is_webp(bytes) ? decoded.exif : metadata.exif);
  if (!metadata.may_have_alpha) raster.alpha.release();
  if (metadata.transparent_grey && samples.channels() == 1) raster.alpha = samples != *metadata.transparent_grey;
  if (metadata.white) raster.stated_range = {.low = 0, .high = *metadata.white};
  if (metadata.significant_bits) {
    raster.stated_range = range_of_significant_bits(raster.values, *metadata.significant_bits);
  }
  return raster;
}

}  // namespace

std::vector<LazyRaster> read_with_opencv(std::string_view bytes, int /*least_side*/) {
  return {[=] { return decode_with_opencv(bytes); }};
}

}  // namespace lupi
