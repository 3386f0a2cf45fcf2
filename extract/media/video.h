#pragma once

#include <functional>
#include <opencv2/core.hpp>

#include "extract/input.h"

namespace lupi {

/// Calls `visit` for each frame of a video or a folder of frames, in order, holding one at a time. `visit` gets a
/// function that returns the frame as 8-bit BGR, so that frames which it does not need cost less.
/// Throws if there is no frame.
void read_frames(const Input& input, const std::function<void(const std::function<cv::Mat()>&)>& visit);

}  // namespace lupi
