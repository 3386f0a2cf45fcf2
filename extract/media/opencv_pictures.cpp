#include <boost/crc.hpp>
#include <mutex>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "extract/extractor.h"
#include "extract/media/image_metadata.h"
#include "extract/media/picture_readers.h"

namespace lupi {
namespace {

/// OpenCV allocates its result between reading the header and decoding, which is the one place to refuse it. It
/// swallows an allocator's exception and tries the default one, so this must be the default.
class LimitingAllocator final : public cv::MatAllocator {
 public:
  /// While this thread is decoding, the size that was last asked for.
  static inline thread_local std::optional<cv::Size> requested;

  cv::UMatData* allocate(int axes, const int* sizes, int type, void* data, std::size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    if (requested && axes == 2) {
      requested.emplace(sizes[1], sizes[0]);
      check_pixels(sizes[1], sizes[0]);
    }
    return cv::Mat::getStdAllocator()->allocate(axes, sizes, type, data, steps, access, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(data, access, usage);
  }
  void deallocate(cv::UMatData* data) const override { cv::Mat::getStdAllocator()->deallocate(data); }
};

cv::Mat decode_within_limit(std::string_view bytes) {
  static LimitingAllocator limiter;
  static std::once_flag installed;
  std::call_once(installed, [] { cv::Mat::setDefaultAllocator(&limiter); });
  LimitingAllocator::requested.emplace();
  cv::Mat image;
  problem_of([&] {
    image = cv::imdecode({reinterpret_cast<const uchar*>(bytes.data()), static_cast<int>(bytes.size())},
                         cv::IMREAD_UNCHANGED);
  });
  const cv::Size size = std::exchange(LimitingAllocator::requested, std::nullopt).value_or(cv::Size());
  check_pixels(size.width, size.height);
  if (image.empty()) fail("not an image that can be decoded, or truncated");
  return image;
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
  cv::Mat samples = metadata.black_palette.empty()
                        ? decode_within_limit(bytes)
                        : decode_within_limit(with_grey_palette(bytes, metadata.black_palette));
  if (samples.channels() >= 3) {
    cv::cvtColor(samples, samples, samples.channels() == 3 ? cv::COLOR_BGR2RGB : cv::COLOR_BGRA2RGBA);
  }
  const double opaque = samples.depth() == CV_8U ? 255 : samples.depth() == CV_16U ? 65535 : 1;
  Raster raster = raster_from_channels(samples, opaque);

  raster.orientation = metadata.orientation;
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
