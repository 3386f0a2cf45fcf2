#include "extract/media/label_mask.h"

#include <bitset>

namespace lupi {
namespace {

/// Covers Pascal VOC, Cityscapes and NYU Depth. Higher labels can be seen without a stretch.
constexpr int kHighestLabel = 40;
constexpr int kVoidLabel = 255;

/// With more white than this, it is a dark drawing on a white ground.
constexpr double kMostVoidFraction = 0.25;

/// A mask is made of flat areas, so few of its pixels differ from the one beside them.
constexpr double kMostEdgeFraction = 0.25;

/// With more levels than this, a picture that mostly changes by one level at a time is a dark photo.
constexpr std::size_t kFewLevels = 12;

using Levels = std::bitset<kVoidLabel + 1>;

/// The labels in use. None at the first pixel that is coloured or is no label, which in a photo comes at once.
template <class Value>
std::optional<Levels> label_levels(const cv::Mat& image) {
  const int channels = image.channels();
  Levels levels;
  for (int y = 0; y < image.rows; ++y) {
    const auto* pixel = image.ptr<Value>(y);
    for (int x = 0; x < image.cols; ++x, pixel += channels) {
      const double value = pixel[0];
      const bool is_label =
          (value >= 0 && value <= kHighestLabel && value == std::floor(value)) || value == kVoidLabel;
      const bool is_grey = channels == 1 || (pixel[1] == pixel[0] && pixel[2] == pixel[0]);
      if (!is_label || !is_grey) return std::nullopt;
      levels[static_cast<std::size_t>(value)] = true;
    }
  }
  return levels;
}

std::optional<Levels> label_levels_at_any_depth(const cv::Mat& image) {
  if (image.depth() == CV_8U) return label_levels<std::uint8_t>(image);
  if (image.depth() == CV_16U) return label_levels<std::uint16_t>(image);
  return label_levels<float>(image);
}

bool has_flat_areas(const cv::Mat& image, std::size_t level_count) {
  if (image.cols < 2) return false;
  cv::Mat steps;
  cv::absdiff(image.colRange(1, image.cols), image.colRange(0, image.cols - 1), steps);
  steps = steps.reshape(1);

  const int edges = cv::countNonZero(steps);
  const bool shaded = level_count > kFewLevels && cv::countNonZero(steps == 1) > edges / 2;
  return !shaded && edges <= kMostEdgeFraction * static_cast<double>(steps.total());
}

}  // namespace

std::optional<MaskLabels> labels_of(const Raster& raster) {
  const cv::Mat& image = raster.values;
  if (raster.lossy || raster.stated_range) return std::nullopt;
  if (!raster.alpha.empty() && cv::countNonZero(raster.alpha != 255) > 0) return std::nullopt;

  const std::optional<Levels> levels = label_levels_at_any_depth(image);
  if (!levels || !has_flat_areas(image, levels->count())) return std::nullopt;

  MaskLabels labels{.range = {}, .has_void = levels->test(kVoidLabel)};
  for (int label = 0; label <= kHighestLabel; ++label) {
    const auto value = static_cast<double>(label);
    if (levels->test(label)) labels.range.include({.low = value, .high = value});
  }
  if (labels.has_void) {
    const double void_fraction = cv::mean(image.reshape(1) == kVoidLabel)[0] / 255;
    if (void_fraction > kMostVoidFraction || labels.range.low > 0) return std::nullopt;
  }
  return labels;
}

}  // namespace lupi
