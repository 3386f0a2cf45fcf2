#include "extract/media/flow.h"

#include "extract/media/image.h"

namespace lupi {

Option flow_option() { return Option::choice("flow", {"dis", "farneback"}, "The optical flow method"); }

OpticalFlow::OpticalFlow(const std::string& method) {
  if (method == "farneback") {
    solver_ = cv::FarnebackOpticalFlow::create(3, 0.5, false, 15, 3, 5, 1.2);
    return;
  }
  const cv::Ptr<cv::DISOpticalFlow> dis = cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_ULTRAFAST);
  dis->setFinestScale(1);
  solver_ = dis;
}

cv::Mat OpticalFlow::operator()(const cv::Mat& from, const cv::Mat& to) {
  cv::Mat flow;
  solver_->calc(from, to, flow);
  return flow;
}

cv::Size working_size(cv::Size frame, int shorter_side) {
  const double factor = static_cast<double>(shorter_side) / std::min(frame.width, frame.height);
  return scaled_size(frame, factor, shorter_side, 4 * shorter_side);
}

cv::Mat flow_image(const cv::Mat& flow) {
  std::array<cv::Mat, 3> planes;
  cv::split(flow, planes.data());
  cv::magnitude(planes[0], planes[1], planes[2]);
  cv::Mat image;
  cv::merge(planes.data(), planes.size(), image);
  image.convertTo(image, CV_8U, 16, 128);
  return image;
}

}  // namespace lupi
