#pragma once

#include <opencv2/video/tracking.hpp>

namespace lupi {

/// Dense inverse search (Kroeger et al. 2016), or the slower method of Farneback 2003.
enum class FlowMethod { dis, farneback };

/// Dense optical flow between 8-bit grey frames of one size, in pixels.
class OpticalFlow {
 public:
  explicit OpticalFlow(FlowMethod method);

  cv::Mat operator()(const cv::Mat& from, const cv::Mat& to);

 private:
  cv::Ptr<cv::DenseOpticalFlow> solver_;
};

/// The size with this shorter side at which a frame is processed. Very thin frames are squeezed.
cv::Size working_size(cv::Size frame, int shorter_side);

/// RGB channels clip(16 [u, v, magnitude] + 128), after Gkioxari and Malik 2015.
cv::Mat flow_image(const cv::Mat& flow);

}  // namespace lupi
