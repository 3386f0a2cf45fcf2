#pragma once

#include <optional>

#include "extract/input.h"
#include "extract/media/demuxer.h"
#include "extract/media/frame_converter.h"

namespace lupi {

/// A video file, decoded in sequence. Frames are counted by decoding them: headers misstate their number, and
/// seeking is inexact.
class Recording {
 public:
  explicit Recording(const fs::path& path);

  /// Whether reading on from here gives every frame of the interval.
  bool is_before(const fs::path& path, const Interval& interval) const;

  /// Visits the frames of the interval, passing over damaged packets, and returns how many there were.
  /// Throws if most of them are damaged, or if the interval reaches the end of a truncated file.
  int read(const Interval& interval, const RasterVisitor& visit);

 private:
  void advance();
  void send_packet();
  void set_time();

  fs::path path_;
  fs::file_time_type written_;
  Demuxer demuxer_;
  FrameConverter converter_;
  Ffmpeg<AVCodecContext> decoder_;
  Ffmpeg<AVPacket> packet_{av_packet_alloc()};
  Ffmpeg<AVFrame> frame_{av_frame_alloc()};

  bool has_frame_ = false;
  bool draining_ = false;
  int number_ = 0;  ///< Of the current frame, from 1.

  int lost_packets_ = 0;     ///< Those since the frame before, which gave no frame.
  int last_packet_ = 0;      ///< The number of the latest packet, from 1.
  int damaged_packet_ = -1;  ///< The number of the latest that showed damage.

  std::optional<double> origin_;  ///< The timestamp, in seconds, at which a player's clock shows zero.
  double seconds_ = -1;
  double previous_seconds_ = -1;
  double next_seconds_ = 0;  ///< When the next frame is due, should it have no timestamp.
};

}  // namespace lupi
