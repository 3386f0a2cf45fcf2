#include "pipeline/features/copies/fingerprint.h"

#include <numbers>
#include <opencv2/imgproc.hpp>

#include "extract/media/image.h"
#include "extract/media/pictures.h"

namespace lupi {
namespace {

/// A clip is described by the means of its parts, which depend less on the frame rate than single frames do.
constexpr int kClipParts = 4;
constexpr int kFramesInPart = 2;
/// In grey levels. Below these, what varies across a thumbnail or along a clip may be the noise of compression.
constexpr double kLeastContrast = 2;
constexpr double kLeastMotion = 8;

/// Floating-point RGB, so that the faint texture of a flat picture is not rounded away.
cv::Mat squeezed(const Picture& picture) {
  const cv::Size square(kThumbnailSide, kThumbnailSide);
  cv::Mat pixels = picture.pixels;
  cv::Size2d extent = picture.extent;
  if (constexpr int kLargest = 8 * kThumbnailSide; std::min(pixels.cols, pixels.rows) > kLargest) {
    pixels = resized(pixels, {kLargest, kLargest});
    extent = pixels.size();
  }
  pixels.convertTo(pixels, CV_32F);

  // Scaling by the extent leaves out the padding of a JPEG that was decoded at a reduced size.
  cv::Mat small;
  cv::resize(pixels, small, {}, square.width / extent.width, square.height / extent.height, cv::INTER_AREA);
  return small(cv::Rect({}, square));
}

cv::Mat grey_levels(const cv::Mat& rgb) {
  cv::Mat grey;
  cv::cvtColor(rgb, grey, cv::COLOR_RGB2GRAY);
  return grey;
}

cv::Mat mean_picture(std::span<const cv::Mat> pictures) {
  cv::Mat sum = cv::Mat::zeros(pictures[0].size(), pictures[0].type());
  for (const cv::Mat& picture : pictures) sum += picture;
  return sum / static_cast<double>(pictures.size());
}

/// With `low` as 0 and `high` as 255.
Thumbnail to_thumbnail(const cv::Mat& grey, double low, double high) {
  Thumbnail thumbnail{};
  const double gain = 255 / (high - low);
  grey.convertTo(cv::Mat(grey.size(), CV_8U, thumbnail.data()), CV_8U, gain, -gain * low);
  return thumbnail;
}

std::vector<Thumbnail> motion_of(std::span<const cv::Mat> frames, const cv::Mat& still) {
  std::vector<cv::Mat> changes;
  double largest = 0;
  for (std::size_t first = 0; first + kFramesInPart <= frames.size(); first += kFramesInPart) {
    changes.emplace_back(grey_levels(mean_picture(frames.subspan(first, kFramesInPart))) - still);
    largest = std::max(largest, cv::norm(changes.back(), cv::NORM_INF));
  }
  if (largest < kLeastMotion) return {};

  std::vector<Thumbnail> motion;
  motion.reserve(changes.size());
  for (const cv::Mat& change : changes) motion.push_back(to_thumbnail(change, -largest, largest));
  return motion;
}

}  // namespace

std::string Fingerprint::encode() const {
  std::string bytes(bytes_of(&still, 1));
  bytes += bytes_of(&tint, 1);
  bytes += bytes_of(motion.data(), motion.size());
  return bytes;
}

Fingerprint Fingerprint::decode(std::string_view bytes) {
  const auto read = [&](auto& field) {
    if (bytes.size() < sizeof(field)) return;
    bytes.copy(reinterpret_cast<char*>(field.data()), sizeof(field));
    bytes.remove_prefix(sizeof(field));
  };
  Fingerprint print;
  read(print.still);
  read(print.tint);
  print.motion.resize(bytes.size() / sizeof(Thumbnail));
  for (Thumbnail& part : print.motion) read(part);
  return print;
}

Fingerprint fingerprint_of(const Input& input) {
  std::vector<cv::Mat> pictures;
  for_each_picture(input, {.frames = kClipParts * kFramesInPart}, 2 * kThumbnailSide,
                   [&](const Picture& picture) { pictures.push_back(squeezed(picture)); });

  const cv::Mat colours = mean_picture(pictures);
  const cv::Mat grey = grey_levels(colours);
  double low = 0;
  double high = 0;
  cv::minMaxLoc(grey, &low, &high);
  if (high - low < kLeastContrast) return {};

  const cv::Scalar rgb = cv::mean(colours);
  return {.still = to_thumbnail(grey, low, high),
          .tint = {static_cast<float>((rgb[0] - rgb[1]) / std::numbers::sqrt2),
                   static_cast<float>((rgb[0] + rgb[1] - 2 * rgb[2]) / std::sqrt(6))},
          .motion = motion_of(pictures, grey)};
}

}  // namespace lupi
