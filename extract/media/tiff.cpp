#include <cstring>
#include <memory>
#include <span>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"
#include "extract/media/picture_readers.h"
#include "extract/media/tiff_samples.h"

namespace lupi {
namespace {

/// Of a longer stack, this many pages are taken, evenly spaced.
constexpr std::size_t kMostPages = 256;

/// A pyramid's levels keep the picture's shape, but for rounding.
constexpr double kLevelRoundingPixels = 2;

class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : file_(bytes) {
    const TIFFErrorHandlerExtR keep_quiet = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
    TIFFOpenOptions* const options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_quiet, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_quiet, nullptr);
    tiff_.reset(TIFFOpenExt(file_.path().c_str(), "r", options));
    TIFFOpenOptionsFree(options);
    if (!tiff_) fail("damaged or truncated TIFF");
  }

  TIFF* get() const { return tiff_.get(); }

 private:
  MemoryFile file_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

cv::Size2d stated_page_size(TIFF* tiff) {
  return {static_cast<double>(tiff_tag<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)),
          static_cast<double>(tiff_tag<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH))};
}

/// Many writers do not mark their thumbnails and pyramid levels.
bool is_smaller_copy(cv::Size2d page, cv::Size2d full) {
  const double factor = std::max(page.width, page.height) / std::max(full.width, full.height);
  return factor < 1 && std::abs(page.width - factor * full.width) <= kLevelRoundingPixels &&
         std::abs(page.height - factor * full.height) <= kLevelRoundingPixels;
}

/// Where the pages start that are pictures in their own right.
std::vector<std::uint64_t> page_offsets(TIFF* tiff) {
  const std::uint64_t first = TIFFCurrentDirOffset(tiff);
  std::vector<std::uint64_t> offsets;
  cv::Size2d full;
  while (true) {
    const auto role = tiff_tag<std::uint32_t>(tiff, TIFFTAG_SUBFILETYPE);
    const bool marked = (role & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
    if (offsets.empty()) full = stated_page_size(tiff);
    if (!marked && !is_smaller_copy(stated_page_size(tiff), full)) offsets.push_back(TIFFCurrentDirOffset(tiff));

    if (TIFFLastDirectory(tiff) != 0) break;
    if (TIFFReadDirectory(tiff) == 0) fail("damaged or truncated TIFF: a page is missing");
  }
  if (offsets.empty()) offsets.push_back(first);
  return offsets;
}

struct TiffBands {
  std::vector<int> colours;
  std::optional<int> alpha;
  bool premultiplied = false;
};

/// Three bands for colour if there are three, else one; and the first band that the file calls alpha.
TiffBands bands_to_show(TIFF* tiff) {
  const int count = tiff_tag<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  std::uint16_t extra_count = 0;
  const std::uint16_t* extras = nullptr;
  TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);

  TiffBands bands;
  for (int band = 0; band < count; ++band) {
    const int extra = band - (count - extra_count);
    const int role = extra >= 0 ? extras[extra] : EXTRASAMPLE_UNSPECIFIED;
    if (role == EXTRASAMPLE_UNSPECIFIED) {
      bands.colours.push_back(band);
    } else if (!bands.alpha) {
      bands.alpha = band;
      bands.premultiplied = role == EXTRASAMPLE_ASSOCALPHA;
    }
  }
  if (bands.colours.empty()) fail("damaged TIFF: it has no band of colour");
  bands.colours.resize(bands.colours.size() >= 3 ? 3 : 1);
  return bands;
}

/// From the tags for the least and greatest sample, or from a number of bits that is no whole type.
std::optional<ValueRange> stated_tiff_range(TIFF* tiff, int bits) {
  const ValueRange whole = range_of_bits(bits);
  ValueRange tagged{.low = 0, .high = 0};
  std::uint16_t value = 0;
  if (TIFFGetField(tiff, TIFFTAG_MINSAMPLEVALUE, &value) != 0) tagged.low = value;
  if (TIFFGetField(tiff, TIFFTAG_MAXSAMPLEVALUE, &value) != 0) tagged.high = value;
  TIFFGetField(tiff, TIFFTAG_SMINSAMPLEVALUE, &tagged.low);
  TIFFGetField(tiff, TIFFTAG_SMAXSAMPLEVALUE, &tagged.high);

  // Tags that only give the limits of the type say nothing, and an 8-bit photo is never stretched.
  const bool gives_limits = tagged.high == INT16_MAX || tagged.span() >= std::min<double>(whole.span(), UINT16_MAX);
  if (bits > 8 && tagged.span() > 0 && !gives_limits) return tagged;
  if (bits % 8 != 0) return whole;
  return std::nullopt;
}

/// GDAL writes it as text, in a tag that libtiff does not know and so gives with its length.
std::optional<double> tiff_no_data(TIFF* tiff) {
  const TIFFField* const field = TIFFFindField(tiff, TIFFTAG_GDAL_NODATA, TIFF_ASCII);
  if (field == nullptr || TIFFFieldPassCount(field) == 0) return std::nullopt;
  std::uint32_t length = 0;
  const char* text = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_GDAL_NODATA, &length, &text) == 0 || text == nullptr) return std::nullopt;

  const std::optional<double> value = to_number(trim({text, ::strnlen(text, length)}));
  return value && std::isfinite(*value) ? value : std::nullopt;
}

cv::Mat palette_colours(TIFF* tiff, const cv::Mat& indices, int bits) {
  const std::uint16_t* red = nullptr;
  const std::uint16_t* green = nullptr;
  const std::uint16_t* blue = nullptr;
  if (indices.channels() != 1 || indices.depth() == CV_32F ||
      TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue) == 0) {
    fail("damaged TIFF: its palette does not fit its samples");
  }

  const auto highest_of = [&](const std::uint16_t* entries) {
    return std::ranges::max(std::span(entries, std::size_t{1} << bits));
  };
  const int highest = std::max({highest_of(red), highest_of(green), highest_of(blue)});
  if (highest == 0) return indices;  // A mask that was saved without a palette.

  const int shift = highest > 255 ? 8 : 0;  // Entries should have 16 bits, and some writers give them 8.
  const cv::Mat1w wide_indices = indices;
  cv::Mat3b colours(indices.size());
  auto colour = colours.begin();
  for (const std::uint16_t index : wide_indices) {
    *colour = cv::Vec3b(red[index] >> shift, green[index] >> shift, blue[index] >> shift);
    ++colour;
  }
  return colours;
}

/// Grey, RGB, palette and multispectral pages, at their full depth.
Raster read_plain_page(TIFF* tiff, int photometric) {
  const int bits = tiff_tag<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const bool is_float = tiff_tag<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP;
  const TiffBands bands = bands_to_show(tiff);
  std::vector<int> channels = bands.colours;
  if (bands.alpha) channels.push_back(*bands.alpha);
  const cv::Mat samples = read_tiff_bands(tiff, channels);
  Raster raster = raster_from_channels(samples, is_float ? 1 : range_of_bits(bits).high);

  if (photometric == PHOTOMETRIC_PALETTE) {
    raster.values = palette_colours(tiff, raster.values, bits);
    return raster;
  }
  if (bands.premultiplied) undo_premultiplication(raster);
  raster.stated_range = stated_tiff_range(tiff, bits);
  raster.no_data = tiff_no_data(tiff);
  raster.low_is_white = photometric == PHOTOMETRIC_MINISWHITE;
  return raster;
}

/// Pages in YCbCr, CMYK or Lab, which libtiff converts.
Raster read_converted_page(TIFF* tiff, int photometric, int orientation) {
  const cv::Size size = tiff_page_size(tiff);
  std::array<char, 1024> reason{};
  if (TIFFRGBAImageOK(tiff, reason.data()) == 0) {
    fail("a TIFF in colour space {} with such samples is not read; save it as RGB or grey", photometric);
  }
  cv::Mat rgba(size, CV_8UC4);
  // Asked for the file's own orientation, libtiff leaves the rows as they are stored.
  if (TIFFReadRGBAImageOriented(tiff, size.width, size.height, rgba.ptr<std::uint32_t>(), orientation, 1) == 0) {
    fail("damaged or truncated TIFF");
  }
  Raster raster = raster_from_channels(rgba, 255);
  undo_premultiplication(raster);
  return raster;
}

Raster read_page(TIFF* tiff, std::uint64_t offset) {
  if (TIFFSetSubDirectory(tiff, offset) == 0) fail("damaged or truncated TIFF");
  const auto compression = tiff_tag<std::uint16_t>(tiff, TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    fail("TIFF compression {} is not read; save it with LZW or Deflate", compression);
  }

  std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
  const int orientation = std::clamp<int>(tiff_tag<std::uint16_t>(tiff, TIFFTAG_ORIENTATION), 1, 8);
  Raster raster = photometric <= PHOTOMETRIC_PALETTE ? read_plain_page(tiff, photometric)
                                                     : read_converted_page(tiff, photometric, orientation);
  raster.orientation = orientation;
  raster.lossy = compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
  return raster;
}

/// Classic TIFF and BigTIFF, in either byte order.
bool is_tiff(const FileHead& head) {
  using namespace std::string_view_literals;
  return contains(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, head.bytes.substr(0, 4));
}

std::vector<LazyRaster> read_tiff(std::string_view bytes, int /*least_side*/) {
  const auto file = std::make_shared<TiffFile>(bytes);
  const std::vector<std::uint64_t> offsets = page_offsets(file->get());
  std::vector<LazyRaster> pages(std::min(offsets.size(), kMostPages));
  for (std::size_t i = 0; i < pages.size(); ++i) {
    const std::uint64_t offset = offsets[(2 * i + 1) * offsets.size() / (2 * pages.size())];
    pages[i] = [file, offset] { return read_page(file->get(), offset); };
  }
  return pages;
}

}  // namespace

extern PictureFormat tiff_format() {
  return {.format = {.name = "TIFF", .type = FileType::image, .extensions = ".tif .tiff", .sniff = is_tiff},
          .read = read_tiff};
}

}  // namespace lupi
