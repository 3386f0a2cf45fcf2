#include "extract/media/raster.h"

#include "core/error.h"

namespace lupi {

void check_pixels(double width, double height) {
  if (width * height > kMaxPixels) {
    fail("{} x {} pixels is over the limit of {} megapixels", width, height, kMaxPixels / 1e6);
  }
}

Raster raster_from_channels(const cv::Mat& samples, double opaque) {
  Raster raster{.values = samples};
  if (samples.channels() % 2 == 0) {
    std::vector<cv::Mat> planes;
    cv::split(samples, planes);
    planes.back().convertTo(raster.alpha, CV_8U, 255 / opaque);
    planes.pop_back();
    cv::merge(planes, raster.values);
  }
  if (samples.depth() != CV_8U && samples.depth() != CV_16U) raster.values.convertTo(raster.values, CV_32F);
  return raster;
}

void undo_premultiplication(Raster& raster) {
  if (raster.alpha.empty()) return;
  cv::Mat alpha;
  cv::merge(std::vector<cv::Mat>(raster.values.channels(), raster.alpha), alpha);
  cv::divide(raster.values, alpha, raster.values, 255, raster.values.depth());
}

}  // namespace lupi
