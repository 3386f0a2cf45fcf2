#include <cstdio>  // jpeglib.h needs it first.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <span>

#include "core/error.h"
#include "extract/media/image_metadata.h"
#include "extract/media/picture_readers.h"

namespace lupi {
namespace {

/// A progressive JPEG has about ten scans. Thousands would take minutes.
constexpr int kMostScans = 500;
constexpr int kMostReduction = 8;  // libjpeg decodes at no less than an eighth.

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr unsigned kLongestMarker = 0xFFFF;

/// libjpeg's decoder, whose callbacks throw. TurboJPEG would not do, since it reports only a file's first warning.
class JpegDecoder {
 public:
  JpegDecoder() {
    info_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    jpeg_create_decompress(&info_);
    progress_.progress_monitor = on_progress;
    info_.progress = &progress_;
    info_.client_data = this;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&info_); }

  Raster decode(std::string_view bytes, int least_side) {
    jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&info_, kExifMarker, kLongestMarker);
    jpeg_read_header(&info_, TRUE);
    check_pixels(info_.image_width, info_.image_height);
    const int orientation = saved_orientation();

    const cv::Size size(static_cast<int>(info_.image_width), static_cast<int>(info_.image_height));
    int reduction = 1;
    while (least_side > 0 && reduction < kMostReduction &&
           std::min(size.width, size.height) >= 2 * reduction * least_side) {
      reduction *= 2;
    }
    info_.scale_num = 1;
    info_.scale_denom = reduction;
    jpeg_start_decompress(&info_);

    Raster raster{.values = read_rows(), .lossy = true, .orientation = orientation, .full_size = size};
    if (raster.values.size() != size) raster.reduction = reduction;  // Lossless JPEGs are never reduced.
    if (info_.data_precision % 8 != 0) raster.stated_range = range_of_bits(info_.data_precision);
    if (info_.out_color_space == JCS_CMYK) raster.values = without_black_ink(raster.values);
    if (raster.values.channels() % 2 == 0) fail("a JPEG with {} channels is not read", info_.output_components);

    const bool complete = has_every_scan();
    jpeg_finish_decompress(&info_);
    // Without the end marker, only the data can show that nothing is missing. Arithmetic coding does not.
    if (ran_out_ && (!complete || info_.arith_code == TRUE)) fail("truncated JPEG");
    return raster;
  }

 private:
  static JpegDecoder& owner_of(j_common_ptr info) { return *static_cast<JpegDecoder*>(info->client_data); }

  [[noreturn]] static void on_error(j_common_ptr info) {
    if (info->client_data != nullptr && owner_of(info).ran_out_) fail("truncated JPEG");
    std::array<char, JMSG_LENGTH_MAX> message{};
    info->err->format_message(info, message.data());
    fail("damaged JPEG: {}", message.data());
  }

  /// libjpeg only warns of missing data, and fills it in with grey. Its other warnings are harmless, unless they
  /// come after the file has run out.
  static void on_message(j_common_ptr info, int level) {
    if (level >= 0) return;
    if (info->err->msg_code == JWRN_HIT_MARKER || owner_of(info).ran_out_) fail("truncated JPEG");
    owner_of(info).ran_out_ = info->err->msg_code == JWRN_JPEG_EOF;
  }

  static void on_progress(j_common_ptr info) {
    if (owner_of(info).info_.input_scan_number > kMostScans) fail("damaged JPEG: over {} scans", kMostScans);
  }

  /// XMP data has the same marker as EXIF.
  int saved_orientation() const {
    for (jpeg_saved_marker_ptr marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.starts_with(kExifPrefix)) return exif_orientation(data);
    }
    return 1;
  }

  cv::Mat read_rows() {
    const int bits = info_.data_precision;
    cv::Mat pixels(static_cast<int>(info_.output_height), static_cast<int>(info_.output_width),
                   CV_MAKETYPE(bits <= 8 ? CV_8U : CV_16U, info_.output_components));
    const auto read_row = [&]<class Sample>(JDIMENSION (*read)(j_decompress_ptr, Sample**, JDIMENSION)) {
      auto* row = pixels.ptr<Sample>(static_cast<int>(info_.output_scanline));
      read(&info_, &row, 1);
    };
    while (info_.output_scanline < info_.output_height) {
      if (bits <= 8) {
        read_row(jpeg_read_scanlines);
      } else if (bits <= 12) {
        read_row(jpeg12_read_scanlines);
      } else {
        read_row(jpeg16_read_scanlines);
      }
    }
    return pixels;
  }

  /// Inks are stored inverted, as Adobe does.
  cv::Mat without_black_ink(const cv::Mat& inks) const {
    std::vector<cv::Mat> planes;
    cv::split(inks, planes);
    for (int i = 0; i < 3; ++i) {
      cv::multiply(planes[i], planes[3], planes[i], 1 / range_of_bits(info_.data_precision).high);
    }
    cv::Mat rgb;
    cv::merge(planes.data(), 3, rgb);
    return rgb;
  }

  /// Whether the scans of a progressive JPEG have given every bit of every coefficient.
  bool has_every_scan() const {
    if (info_.coef_bits == nullptr) return true;
    return std::ranges::all_of(std::span(info_.coef_bits, info_.num_components), [](const auto& missing_bits) {
      return std::ranges::count(missing_bits, 0) == DCTSIZE2;
    });
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  bool ran_out_ = false;  ///< The file ended without an end marker.
};

bool is_jpeg(const FileHead& head) { return head.bytes.starts_with("\xFF\xD8\xFF"); }

std::vector<LazyRaster> read_jpeg(std::string_view bytes, int least_side) {
  return {[=] { return JpegDecoder().decode(bytes, least_side); }};
}

}  // namespace

extern PictureFormat jpeg_format() {
  return {.format = {.name = "JPEG",
                     .type = FileType::image,
                     .extensions = ".jpg .jpeg .jpe .jfif .mpo",
                     .sniff = is_jpeg},
          .read = read_jpeg};
}

}  // namespace lupi
