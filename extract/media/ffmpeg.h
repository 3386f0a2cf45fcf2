#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <memory>

namespace lupi {

struct FfmpegDeleter {
  void operator()(AVCodecContext* decoder) const { avcodec_free_context(&decoder); }
  void operator()(AVFormatContext* container) const { avformat_close_input(&container); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_free_context(&scaler); }
  void operator()(AVIOContext* reader) const {
    av_free(reader->buffer);
    avio_context_free(&reader);
  }
};

/// Owns one of FFmpeg's objects.
template <class Object>
using Ffmpeg = std::unique_ptr<Object, FfmpegDeleter>;

}  // namespace lupi
