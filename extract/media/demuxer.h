#pragma once

#include "core/files.h"
#include "extract/media/ffmpeg.h"

namespace lupi {

/// The packets of a video file's main stream. FFmpeg is given the file's bytes and no name, and may open nothing.
class Demuxer {
 public:
  explicit Demuxer(const fs::path& path);

  AVFormatContext* container() const { return container_.get(); }
  AVStream* stream() const { return stream_; }

  /// False at the end of the file.
  bool read(AVPacket& packet);

  /// To be called at the end of the file. Throws if the file should have gone on.
  void check_is_whole(bool last_frame_is_damaged) const;

 private:
  bool is_format(const char* name) const;

  /// For a file that does not state its size: whether its last bytes show that it was cut.
  bool ends_abruptly(bool last_frame_is_damaged) const;

  static int read_bytes(void* self, std::uint8_t* into, int size);
  static std::int64_t seek(void* self, std::int64_t offset, int whence);

  InputFile file_;
  std::uint64_t position_ = 0;
  std::exception_ptr read_failure_;

  Ffmpeg<AVIOContext> reader_;
  Ffmpeg<AVFormatContext> container_;
  AVStream* stream_ = nullptr;
  double end_seconds_ = 0;           ///< Of the latest packet of any stream.
  std::uint64_t end_of_packet_ = 0;  ///< Where the last packet ends in the file.
};

}  // namespace lupi
