#include "extract/media/frame_converter.h"

#include "core/error.h"

namespace lupi {
namespace {

/// A pixel aspect beyond this, either way, is a writer's mistake.
constexpr double kMostPixelAspect = 8;

/// How far a pixel must stand out from the lines above and below it to be a tooth of a comb.
constexpr int kLeastCombLevels = 10;

/// EXIF's code for the nearest quarter turn and flip. The matrix takes (x, y) to (a x + c y, b x + d y).
int orientation_of(const std::int32_t* matrix) {
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  const bool transposed = std::abs(b) + std::abs(c) > std::abs(a) + std::abs(d);
  const bool left_to_right = (transposed ? c : a) < 0;
  const bool top_to_bottom = (transposed ? b : d) < 0;

  // EXIF's codes run through these flips twice: from 1, and from 5 for a transposed picture.
  const int unflipped = transposed ? 5 : 1;
  if (left_to_right && top_to_bottom) return unflipped + 2;
  if (left_to_right) return unflipped + 1;
  return top_to_bottom ? unflipped + 3 : unflipped;
}

/// The values of a grey frame of 9 to 16 bits, unscaled.
Raster deep_grey_raster(const AVFrame& frame, const AVPixFmtDescriptor& format) {
  Raster raster{.values = cv::Mat(frame.height, frame.width, CV_16UC1)};
  std::array<const std::uint8_t*, 4> planes{frame.data[0]};
  for (int y = 0; y < frame.height; ++y) {
    av_read_image_line(raster.values.ptr<std::uint16_t>(y), planes.data(), frame.linesize, &format, 0, y, 0,
                       frame.width, 0);
  }

  const int bits = format.comp[0].depth;
  if (bits < 16) {
    const ValueRange broadcast{.low = std::ldexp(16, bits - 8), .high = std::ldexp(235, bits - 8)};
    raster.stated_range = frame.color_range == AVCOL_RANGE_MPEG ? broadcast : range_of_bits(bits);
  }
  return raster;
}

/// The two fields of an interlaced frame were taken at different times, so moving edges look like combs. Fills the
/// teeth in from the first field. Whatever stood still keeps its full resolution.
void remove_combing(cv::Mat& image, bool top_field_first) {
  const cv::Mat woven = image.clone();
  const int width = image.cols * image.channels();
  for (int y = top_field_first ? 3 : 2; y + 2 < image.rows; y += 2) {
    const std::uint8_t* const two_above = woven.ptr(y - 2);
    const std::uint8_t* const above = woven.ptr(y - 1);
    const std::uint8_t* const below = woven.ptr(y + 1);
    const std::uint8_t* const two_below = woven.ptr(y + 2);
    std::uint8_t* const row = image.ptr(y);
#pragma omp simd
    for (int x = 0; x < width; ++x) {
      const int between = (above[x] + below[x] + 1) / 2;
      const int tooth = std::abs(row[x] - between);
      // In a comb each field is smooth, and the two differ. A thin line or a fine texture fails one test or the
      // other.
      const int within_first = std::abs(above[x] - below[x]);
      const int within_second = std::min(std::abs(row[x] - two_above[x]), std::abs(row[x] - two_below[x]));
      const bool combed = tooth > kLeastCombLevels + 2 * (within_first + within_second);
      row[x] = combed ? between : row[x];
    }
  }
}

/// The part that the container asks players to show.
cv::Rect visible_part(const AVCodecParameters& parameters, cv::Size size) {
  const AVPacketSideData* const crop = av_packet_side_data_get(
      parameters.coded_side_data, parameters.nb_coded_side_data, AV_PKT_DATA_FRAME_CROPPING);
  const cv::Rect whole(cv::Point(), size);
  if (crop == nullptr || crop->size < 16) return whole;

  const auto margin = [&](std::size_t i) {
    return static_cast<int>(std::min<std::uint32_t>(AV_RL32(crop->data + 4 * i), INT16_MAX));
  };
  const int top = margin(0);
  const int left = margin(2);
  const cv::Rect part(left, top, size.width - left - margin(3), size.height - top - margin(1));
  return part.empty() ? whole : part;
}

}  // namespace

FrameConverter::FrameConverter(AVFormatContext* container, AVStream* stream)
    : container_(container), stream_(stream) {
  scaler_->flags = SWS_BICUBIC;
  scaler_->threads = 1;
}

void FrameConverter::note_orientation(const AVFrame& frame) {
  const AVFrameSideData* const matrix = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  if (matrix == nullptr || matrix->size < 9 * sizeof(std::int32_t)) return;
  orientation_ = orientation_of(reinterpret_cast<const std::int32_t*>(matrix->data));
}

Raster FrameConverter::raster(AVFrame& frame) {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const bool is_deep_grey = format.nb_components == 1 && format.comp[0].depth > 8 && format.comp[0].depth <= 16 &&
                            (format.flags & AV_PIX_FMT_FLAG_FLOAT) == 0;
  Raster raster = is_deep_grey ? deep_grey_raster(frame, format) : colour_raster(frame, format);

  const cv::Rect part = visible_part(*stream_->codecpar, raster.values.size());
  raster.values = raster.values(part);
  if (!raster.alpha.empty()) raster.alpha = raster.alpha(part);

  const double aspect = av_q2d(av_guess_sample_aspect_ratio(container_, stream_, &frame));
  if (aspect >= 1 / kMostPixelAspect && aspect <= kMostPixelAspect) raster.pixel_aspect = aspect;
  raster.orientation = orientation_;
  return raster;
}

Raster FrameConverter::colour_raster(AVFrame& frame, const AVPixFmtDescriptor& format) {
  const bool is_rgb = (format.flags & AV_PIX_FMT_FLAG_RGB) != 0;
  const bool has_alpha = (format.flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
  const bool deep = is_rgb && format.comp[0].depth == 16;
  const AVPixelFormat with_alpha = deep ? AV_PIX_FMT_RGBA64 : AV_PIX_FMT_RGBA;
  const AVPixelFormat opaque = deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24;
  const AVPixelFormat target = has_alpha ? with_alpha : opaque;
  if (converted_->width != frame.width || converted_->height != frame.height || converted_->format != target) {
    av_frame_unref(converted_.get());
    converted_->width = frame.width;
    converted_->height = frame.height;
    converted_->format = target;
    if (av_frame_get_buffer(converted_.get(), 0) < 0) throw std::bad_alloc();
  }

  // swscale takes the colour matrix and range from the frames, and converts only between frames of one kind.
  converted_->flags = frame.flags & (AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  converted_->color_primaries = frame.color_primaries;
  converted_->color_trc = frame.color_trc;
  if (sws_scale_frame(scaler_.get(), converted_.get(), &frame) < 0) {
    fail("its frames, in the pixel format {}, cannot be converted to RGB", format.name);
  }

  cv::Mat samples(frame.height, frame.width, CV_MAKETYPE(deep ? CV_16U : CV_8U, has_alpha ? 4 : 3),
                  converted_->data[0], converted_->linesize[0]);
  if ((frame.flags & AV_FRAME_FLAG_INTERLACED) != 0 && !deep) {
    remove_combing(samples, (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0);
  }
  Raster raster = raster_from_channels(samples, deep ? 65535 : 255);
  raster.lossy = !is_rgb && format.nb_components >= 3;
  return raster;
}

}  // namespace lupi
