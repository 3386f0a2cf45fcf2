#include "extract/media/flow.h"

#include "extract/media/image.h"

namespace lupi {
namespace {

/// A frame that is wider or taller than this is squeezed, so that a strip of pixels cannot become a huge picture.
constexpr int kMostFrameAspect = 4;

// In a flow image, no motion is mid-grey, and eight pixels a frame reach black or white.
constexpr double kLevelsPerPixel = 16;
constexpr double kLevelOfNoMotion = 128;

}  // namespace

OpticalFlow::OpticalFlow(FlowMethod method) {
  if (method == FlowMethod::farneback) {
    solver_ = cv::FarnebackOpticalFlow::create(/*numLevels=*/3, /*pyrScale=*/0.5, /*fastPyramids=*/false,
                                               /*winSize=*/15, /*numIters=*/3, /*polyN=*/5, /*polySigma=*/1.2);
    return;
  }

  const cv::Ptr<cv::DISOpticalFlow> dis = cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_ULTRAFAST);
  dis->setFinestScale(1);  // Half resolution. The preset stops at a quarter, which is coarse for small frames.
  solver_ = dis;
}

cv::Mat OpticalFlow::operator()(const cv::Mat& from, const cv::Mat& to) {
  cv::Mat flow;
  solver_->calc(from, to, flow);
  return flow;
}

cv::Size working_size(cv::Size frame, int shorter_side) {
  const double factor = static_cast<double>(shorter_side) / std::min(frame.width, frame.height);
  return scaled_size(frame, factor, shorter_side, kMostFrameAspect * shorter_side);
}

cv::Mat flow_image(const cv::Mat& flow) {
  std::array<cv::Mat, 3> planes;
  cv::split(flow, planes.data());
  cv::magnitude(planes[0], planes[1], planes[2]);

  cv::Mat image;
  cv::merge(planes.data(), planes.size(), image);
  image.convertTo(image, CV_8U, kLevelsPerPixel, kLevelOfNoMotion);
  return image;
}

}  // namespace lupi
