#include "extract/media/value_range.h"

#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "extract/media/label_mask.h"

namespace lupi {
namespace {

/// What maps and scanners write where they have no measurement.
constexpr std::array kNoDataValues{-9999.0, -32768.0, 32767.0, -2147483648.0, 2147483648.0, 4294967296.0};
constexpr double kLargestMeasurement = 1e30;

/// These stand for a hole or a saturated cell in some pictures, and for plain black and white in others.
constexpr std::array kEndValues{0.0, 65535.0};

/// A value this many spans beyond the smoothed picture's range is a hot or a dead pixel.
constexpr double kOutlierSpans = 0.5;

/// An end value is a part of the picture if it is the ground, or if it fills an area and is not too far off.
constexpr double kGroundFraction = 0.5;
constexpr double kAreaFraction = 0.01;
constexpr double kAreaSpans = 4;

/// A picture that fills this much of its type's usual range was made to be shown in that range.
constexpr double kFullRangeFraction = 0.5;

/// The level of the far end of a depth map, and of the highest label beside a void, as a fraction of white.
constexpr double kBelowWhite = 0.8;

ValueRange extremes_of(const cv::Mat& values, const cv::Mat& where) {
  ValueRange range;
  if (cv::countNonZero(where) > 0) cv::minMaxLoc(values, &range.low, &range.high, nullptr, nullptr, where);
  return range;
}

ValueRange widened(const ValueRange& range, double spans) {
  return {.low = range.low - spans * range.span(), .high = range.high + spans * range.span()};
}

/// Where there is a measurement, with the channels side by side.
cv::Mat known_values(const Raster& raster) {
  const cv::Mat values = raster.values.reshape(1);
  cv::Mat known(values.size(), CV_8U, cv::Scalar(255));
  if (values.depth() == CV_32F) {
    known = cv::abs(values) < kLargestMeasurement;  // False for NaN too.
    for (const double marker : kNoDataValues) known.setTo(0, values == marker);
  }
  if (raster.no_data) known.setTo(0, values == *raster.no_data);
  if (!raster.alpha.empty()) {
    cv::Mat pixels = known.reshape(raster.values.channels());
    pixels.setTo(cv::Scalar::all(0), raster.alpha == 0);
  }
  return known;
}

/// The range after a 3 x 3 median, which removes hot pixels and columns and keeps small bright objects.
ValueRange smoothed_range(const cv::Mat& image, const cv::Mat& known) {
  cv::Mat usual = known.clone();
  for (const double end : kEndValues) usual.setTo(0, image.reshape(1) == end);
  cv::erode(usual.reshape(image.channels()), usual, {}, {-1, -1}, 1, cv::BORDER_CONSTANT, cv::Scalar::all(0));

  cv::Mat smoothed;
  cv::medianBlur(image, smoothed, 3);
  return extremes_of(smoothed.reshape(1), usual.reshape(1));
}

/// Holds no value if the picture is flat but for its outliers.
ValueRange range_in_use(const cv::Mat& image, const cv::Mat& known) {
  const ValueRange core = smoothed_range(image, known);
  if (core.span() <= 0) return {};

  const cv::Mat values = image.reshape(1);
  const ValueRange near = widened(core, kOutlierSpans);
  ValueRange range = extremes_of(values, known & (values >= near.low) & (values <= near.high));

  const ValueRange reach = widened(core, kAreaSpans);
  for (const double end : kEndValues) {
    const double fraction = cv::countNonZero(known & (values == end)) / static_cast<double>(values.total());
    const bool within_reach = end >= reach.low && end <= reach.high;
    if (fraction > (within_reach ? kAreaFraction : kGroundFraction)) range.include({.low = end, .high = end});
  }
  return range;
}

RangeRule parse_range_rule(const std::string& spelling) {
  const std::string text = lower(trim(spelling));
  if (text == "auto") return {.spelling = spelling};
  if (text == "unstretched") return {.unstretched = true, .spelling = spelling};

  const Strings ends = split(text, '/');
  const auto number = [&](std::size_t i) { return to_number(trim(ends[i])).value_or(std::nan("")); };
  const ValueRange range = ends.size() == 2 ? ValueRange{.low = number(0), .high = number(1)} : ValueRange{};
  if (!std::isfinite(range.span()) || range.span() <= 0) {
    fail<UsageError>(
        "range is '{}', but must be auto, unstretched, or LOW/HIGH with LOW below HIGH, as in range=0/4095", text);
  }
  return {.fixed = range, .spelling = spelling};
}

}  // namespace

void RangeRule::declare(OptionTable& table) {
  table.custom(
      Option::text("range", "",
                   "The values shown as black and white, as LOW/HIGH; auto finds them for each picture or clip"),
      [this](const std::string& value) { *this = parse_range_rule(value); }, [this] { return spelling; });
}

ValueRange range_of_type(int depth) {
  if (depth == CV_8U) return range_of_bits(8);
  return depth == CV_16U ? range_of_bits(16) : ValueRange{.low = 0, .high = 1};
}

std::optional<ValueRange> depth_range(const cv::Mat& depth) {
  std::vector<std::uint16_t> values(depth.begin<std::uint16_t>(), depth.end<std::uint16_t>());
  std::erase(values, 0);
  if (values.empty()) return std::nullopt;

  const auto far = values.begin() + std::ssize(values) * 99 / 100;
  std::ranges::nth_element(values, far);
  return ValueRange{.low = 0, .high = *far / kBelowWhite};
}

bool RangeSurvey::is_needed_for(const Raster& raster) {
  return raster.values.depth() != CV_8U || labels_of(raster).has_value();
}

void RangeSurvey::add(const Raster& raster) {
  if (only_masks_) add_labels(raster);
  if (raster.values.depth() != CV_8U) add_measurements(raster);
}

void RangeSurvey::add_labels(const Raster& raster) {
  const std::optional<MaskLabels> labels = labels_of(raster);
  only_masks_ = labels.has_value();
  if (!labels) return;
  labels_.include(labels->range);
  has_void_label_ = has_void_label_ || labels->has_void;
}

void RangeSurvey::add_measurements(const Raster& raster) {
  if (raster.stated_range) {
    stated_.include(*raster.stated_range);
    return;
  }
  const cv::Mat known = known_values(raster);
  known_.include(extremes_of(raster.values.reshape(1), known));
  in_use_.include(range_in_use(raster.values, known));
}

ValueRange RangeSurvey::range(int depth) const {
  if (only_masks_ && labels_.span() > 0) {
    return {.low = labels_.low, .high = has_void_label_ ? labels_.high / kBelowWhite : labels_.high};
  }
  if (depth == CV_8U) return range_of_bits(8);
  if (stated_.span() > 0) return stated_;

  const ValueRange usual = range_of_type(depth);
  const ValueRange used = in_use_.span() > 0 ? in_use_ : known_;
  const bool fills_usual =
      used.low >= usual.low && used.high <= usual.high && used.span() >= kFullRangeFraction * usual.span();
  return fills_usual || used.span() <= 0 ? usual : used;
}

}  // namespace lupi
