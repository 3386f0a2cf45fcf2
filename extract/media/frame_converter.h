#pragma once

#include "extract/media/ffmpeg.h"
#include "extract/media/raster.h"

namespace lupi {

/// Turns the decoded frames of one stream into rasters.
class FrameConverter {
 public:
  FrameConverter(AVFormatContext* container, AVStream* stream);

  /// To be called for every frame, since a stream may give its display matrix only once.
  void note_orientation(const AVFrame& frame);

  /// The raster's values last until the next call.
  Raster raster(AVFrame& frame);

 private:
  Raster colour_raster(AVFrame& frame, const AVPixFmtDescriptor& format);

  AVFormatContext* container_;
  AVStream* stream_;
  int orientation_ = 1;
  Ffmpeg<SwsContext> scaler_{sws_alloc_context()};
  Ffmpeg<AVFrame> converted_{av_frame_alloc()};
};

}  // namespace lupi
