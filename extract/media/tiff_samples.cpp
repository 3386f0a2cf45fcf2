#include "extract/media/tiff_samples.h"

#include <Eigen/Core>
#include <cstring>

#include "core/error.h"
#include "extract/media/raster.h"

namespace lupi {
namespace {

/// Of one unpacked strip or tile: a picture at the pixel limit, with four 16-bit bands.
constexpr double kMostBlockBytes = 8 * kMaxPixels;

/// Where the samples of one band lie in a row of a strip or tile, and where they go in a row of the image.
struct SampleRun {
  const std::uint8_t* from = nullptr;
  std::size_t first = 0;
  std::size_t step = 1;
  int bits = 8;
  std::uint8_t* to = nullptr;
  std::size_t to_step = 1;
  std::size_t count = 0;
};

template <class Stored, class Value>
void copy_samples(const SampleRun& run) {
  auto* const to = reinterpret_cast<Value*>(run.to);
  for (std::size_t i = 0; i < run.count; ++i) {
    Stored sample{};
    std::memcpy(&sample, run.from + (run.first + i * run.step) * sizeof(Stored), sizeof(Stored));
    to[i * run.to_step] = static_cast<Value>(sample);
  }
}

/// Samples that are no whole number of bytes are packed with their highest bit first.
template <class Value>
void unpack_samples(const SampleRun& run) {
  auto* const to = reinterpret_cast<Value*>(run.to);
  for (std::size_t i = 0; i < run.count; ++i) {
    const std::size_t start = (run.first + i * run.step) * run.bits;
    unsigned sample = 0;
    for (std::size_t bit = start; bit < start + run.bits; ++bit) {
      sample = sample << 1U | (run.from[bit / 8] >> (7 - bit % 8) & 1U);
    }
    to[i * run.to_step] = static_cast<Value>(sample);
  }
}

struct SampleType {
  int format;
  int bits;
  int depth;  ///< OpenCV's, of the result.
  void (*copy)(const SampleRun&);
};

SampleType sample_type_of(TIFF* tiff) {
  const int bits = tiff_tag<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const int stated_format = tiff_tag<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
  const int format = stated_format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : stated_format;

  static constexpr auto kWholeBytes = std::to_array<SampleType>({
      {SAMPLEFORMAT_UINT, 8, CV_8U, copy_samples<std::uint8_t, std::uint8_t>},
      {SAMPLEFORMAT_UINT, 16, CV_16U, copy_samples<std::uint16_t, std::uint16_t>},
      {SAMPLEFORMAT_UINT, 32, CV_32F, copy_samples<std::uint32_t, float>},
      {SAMPLEFORMAT_UINT, 64, CV_32F, copy_samples<std::uint64_t, float>},
      {SAMPLEFORMAT_INT, 8, CV_32F, copy_samples<std::int8_t, float>},
      {SAMPLEFORMAT_INT, 16, CV_32F, copy_samples<std::int16_t, float>},
      {SAMPLEFORMAT_INT, 32, CV_32F, copy_samples<std::int32_t, float>},
      {SAMPLEFORMAT_INT, 64, CV_32F, copy_samples<std::int64_t, float>},
      {SAMPLEFORMAT_IEEEFP, 16, CV_32F, copy_samples<Eigen::half, float>},
      {SAMPLEFORMAT_IEEEFP, 32, CV_32F, copy_samples<float, float>},
      {SAMPLEFORMAT_IEEEFP, 64, CV_32F, copy_samples<double, float>},
  });
  for (const SampleType& type : kWholeBytes) {
    if (type.format == format && type.bits == bits) return type;
  }
  if (format != SAMPLEFORMAT_UINT || bits < 1 || bits > 16) {
    fail("a TIFF with {}-bit samples of format {} is not read; save it with 8, 16 or 32 bits", bits, format);
  }
  if (bits < 8) return {.format = format, .bits = bits, .depth = CV_8U, .copy = unpack_samples<std::uint8_t>};
  return {.format = format, .bits = bits, .depth = CV_16U, .copy = unpack_samples<std::uint16_t>};
}

/// Reads the strips or tiles of a page.
class TiffBlocks {
 public:
  TiffBlocks(TIFF* tiff, cv::Size page) : tiff_(tiff), tiled_(TIFFIsTiled(tiff) != 0) {
    const double width = tiled_ ? tiff_tag<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : page.width;
    const double height = tiled_
                              ? tiff_tag<std::uint32_t>(tiff, TIFFTAG_TILELENGTH)
                              : std::min<double>(tiff_tag<std::uint32_t>(tiff, TIFFTAG_ROWSPERSTRIP), page.height);
    row_bytes_ = tiled_ ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
    if (width < 1 || height < 1 || row_bytes_ == 0) fail("damaged TIFF: its strips or tiles have no size");
    check_pixels(width, height);
    if (static_cast<double>(row_bytes_) * height > kMostBlockBytes) {
      fail("a strip or tile of the TIFF is over the limit of {} GB", kMostBlockBytes / 1e9);
    }
    size_ = cv::Size(static_cast<int>(width), static_cast<int>(height));
    bytes_.allocate(row_bytes_ * size_.height);
  }

  cv::Size size() const { return size_; }
  const std::uint8_t* row(int y) const { return bytes_.data() + y * row_bytes_; }

  /// Makes `row` give the block that covers `area`, of this plane.
  void load(const cv::Rect& area, int plane) {
    const std::uint32_t block =
        tiled_ ? TIFFComputeTile(tiff_, area.x, area.y, 0, plane) : TIFFComputeStrip(tiff_, area.y, plane);
    if (block == loaded_) return;
    loaded_ = block;

    const auto wanted = static_cast<tmsize_t>(row_bytes_ * (tiled_ ? size_.height : area.height));
    const auto read = tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    if (read(tiff_, block, bytes_.data(), wanted) != wanted) fail("damaged or truncated TIFF");
  }

 private:
  TIFF* tiff_;
  bool tiled_;
  cv::Size size_;
  std::size_t row_bytes_ = 0;
  cv::AutoBuffer<std::uint8_t> bytes_;
  std::optional<std::uint32_t> loaded_;
};

}  // namespace

cv::Size tiff_page_size(TIFF* tiff) {
  const auto width = tiff_tag<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
  const auto height = tiff_tag<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
  if (width == 0 || height == 0) fail("damaged TIFF: a page has no size");
  check_pixels(width, height);
  return {static_cast<int>(width), static_cast<int>(height)};
}

cv::Mat read_tiff_bands(TIFF* tiff, const std::vector<int>& bands) {
  const cv::Size size = tiff_page_size(tiff);
  const SampleType type = sample_type_of(tiff);
  const bool planar = tiff_tag<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const std::size_t step = planar ? 1 : tiff_tag<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  TiffBlocks blocks(tiff, size);
  cv::Mat image(size, CV_MAKETYPE(type.depth, static_cast<int>(bands.size())));

  const auto copy_band = [&](const cv::Rect& area, std::size_t channel) {
    blocks.load(area, planar ? bands[channel] : 0);
    for (int y = 0; y < area.height; ++y) {
      type.copy({.from = blocks.row(y),
                 .first = planar ? 0 : static_cast<std::size_t>(bands[channel]),
                 .step = step,
                 .bits = type.bits,
                 .to = image.ptr(area.y + y, area.x) + channel * image.elemSize1(),
                 .to_step = bands.size(),
                 .count = static_cast<std::size_t>(area.width)});
    }
  };
  for (int top = 0; top < size.height; top += blocks.size().height) {
    for (int left = 0; left < size.width; left += blocks.size().width) {
      const cv::Rect area = cv::Rect(cv::Point(left, top), blocks.size()) & cv::Rect(cv::Point(), size);
      for (std::size_t channel = 0; channel < bands.size(); ++channel) copy_band(area, channel);
    }
  }
  return image;
}

}  // namespace lupi
