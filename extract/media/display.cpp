#include "extract/media/display.h"

#include <bit>
#include <opencv2/imgproc.hpp>

namespace lupi {
namespace {

/// A survey looks at the first frames and then at ever fewer: this many each time that the count doubles.
constexpr std::size_t kSurveyedPerDoubling = 16;

/// A colour whose channels are all at least this is hard to tell from white.
constexpr int kNearlyWhite = 224;

cv::Mat eight_bit_levels(const Raster& raster, const ValueRange& range) {
  cv::Mat levels = raster.values;
  if (levels.depth() == CV_32F) {  // NaN and values beyond an integer's range would convert to anything.
    levels = levels.clone();
    cv::Mat flat = levels.reshape(1);
    cv::patchNaNs(flat, range.low);
    cv::max(flat, range.low, flat);
    cv::min(flat, range.high, flat);
  }
  if (levels.depth() != CV_8U || range.low != 0 || range.high != 255) {
    const double gain = 255 / range.span();
    cv::Mat scaled;
    levels.convertTo(scaled, CV_8U, gain, -range.low * gain);
    if (raster.no_data) scaled.reshape(1).setTo(0, raster.values.reshape(1) == *raster.no_data);
    levels = scaled;
  }
  return raster.low_is_white ? cv::Mat(~levels) : levels;
}

/// Whether most of what is drawn, and most of its outline, is nearly white.
bool is_lost_on_white(const cv::Mat& rgb, const cv::Mat& alpha) {
  cv::Mat white;
  cv::inRange(rgb, cv::Scalar::all(kNearlyWhite), cv::Scalar::all(255), white);
  const auto is_mostly_white = [&](const cv::Mat& weights) {
    return 2 * cv::sum(weights & white)[0] > cv::sum(weights)[0];
  };
  if (!is_mostly_white(alpha)) return false;

  cv::Mat clearest_nearby;
  cv::erode(alpha, clearest_nearby, {});
  return is_mostly_white(alpha & (clearest_nearby < 128));
}

cv::Mat composited(const cv::Mat& rgb, const cv::Mat& alpha, bool on_black) {
  cv::Mat weights;
  cv::cvtColor(alpha, weights, cv::COLOR_GRAY2RGB);
  cv::Mat result;
  cv::multiply(on_black ? rgb : cv::Mat(~rgb), weights, result, 1.0 / 255);
  return on_black ? result : cv::Mat(~result);
}

cv::Mat with_square_pixels(const cv::Mat& image, double pixel_aspect) {
  const int width = std::max(1, cvRound(image.cols * pixel_aspect));
  if (width == image.cols) return image;
  check_pixels(width, image.rows);
  cv::Mat result;
  cv::resize(image, result, {width, image.rows}, 0, 0, cv::INTER_CUBIC);
  return result;
}

}  // namespace

cv::Mat Display::rgb(const Raster& raster) {
  cv::Mat image = eight_bit_levels(raster, range_for(raster));
  if (image.channels() == 1) cv::cvtColor(image, image, cv::COLOR_GRAY2RGB);

  if (!raster.alpha.empty() && cv::countNonZero(raster.alpha != 255) > 0) {
    if (!black_ground_) black_ground_ = is_lost_on_white(image, raster.alpha);
    image = composited(image, raster.alpha, *black_ground_);
  }
  return with_square_pixels(image, raster.pixel_aspect);
}

ValueRange Display::range_for(const Raster& raster) {
  if (rule_.fixed) return *rule_.fixed;
  if (rule_.unstretched && is_clip_ && raster.values.type() == CV_16UC1) {
    if (!depth_range_) depth_range_ = depth_range(raster.values);
    return depth_range_.value_or(range_of_bits(16));
  }

  const int depth = raster.values.depth();
  if (rule_.unstretched) return raster.stated_range.value_or(range_of_type(depth));
  if (depth == CV_8U && raster.stated_range) return *raster.stated_range;
  // An ordinary first frame settles that an 8-bit clip is not one of masks.
  if (!survey_ && (is_first_ || depth != CV_8U) && RangeSurvey::is_needed_for(raster)) survey(raster);
  is_first_ = false;
  return survey_ ? survey_->range(depth) : range_of_bits(8);
}

void Display::survey(const Raster& raster) {
  survey_.emplace().add(raster);
  if (!pass_) return;
  std::size_t number = 0;
  pass_([&](const LazyRaster& decode) {
    const std::size_t stride = std::max<std::size_t>(1, std::bit_floor(number) / kSurveyedPerDoubling);
    if (number % stride == 0) survey_->add(decode());
    ++number;
  });
}

cv::Mat oriented(const cv::Mat& image, int orientation) {
  cv::Mat upright = orientation >= 5 ? cv::Mat(image.t()) : image;
  const int flips = (orientation - 1) % 4;  // None, left to right, both, top to bottom.
  if (flips == 0) return upright;
  cv::Mat flipped;
  cv::flip(upright, flipped, flips == 1 ? 1 : flips - 3);
  return flipped;
}

}  // namespace lupi
