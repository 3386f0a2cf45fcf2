#pragma once

#include <functional>
#include <opencv2/core.hpp>

#include "extract/input.h"
#include "extract/media/value_range.h"

namespace lupi {

/// Calls `visit` for each frame of a video or a folder of frames, in order, holding one at a time. `visit` gets a
/// function that returns the frame as 8-bit BGR, so that frames which it does not need cost less.
/// Frames may differ in size.
/// Throws if there is no frame, or if the video turns out to be truncated or mostly damaged.
void read_frames(const Input& input, const std::function<void(const std::function<cv::Mat()>&)>& visit,
                 const RangeRule& range = {});

}  // namespace lupi
