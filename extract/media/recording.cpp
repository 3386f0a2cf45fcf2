#include "extract/media/recording.h"

#include "core/error.h"

namespace lupi {
namespace {

/// Matroska rounds its timestamps to milliseconds, and so do people.
constexpr double kTimeRounding = 0.0005;

/// Where MPEG streams have been joined, their clock jumps by more than this.
constexpr double kLongestStepBack = 0.2;
constexpr double kLongestStepForward = 10;

constexpr double kUsualFrameSeconds = 1.0 / 25;

Ffmpeg<AVCodecContext> open_decoder(const AVStream& stream) {
  const AVCodecParameters& parameters = *stream.codecpar;
  check_pixels(parameters.width, parameters.height);
  const AVCodec* const codec = avcodec_find_decoder(parameters.codec_id);
  if (codec == nullptr) fail("its codec, {}, cannot be decoded", avcodec_get_name(parameters.codec_id));

  Ffmpeg<AVCodecContext> decoder(avcodec_alloc_context3(codec));
  decoder->thread_count = 1;
  decoder->max_pixels = static_cast<std::int64_t>(kMaxPixels);
  decoder->pkt_timebase = stream.time_base;
  decoder->flags |= AV_CODEC_FLAG_COPY_OPAQUE;  // Each frame then has its packet's number.
  if (avcodec_parameters_to_context(decoder.get(), &parameters) < 0 ||
      avcodec_open2(decoder.get(), codec, nullptr) < 0) {
    fail("damaged video: its {} stream cannot be opened", codec->name);
  }
  return decoder;
}

/// The decoder has painted over a part that it could not read.
bool is_patched(const AVFrame& frame) {
  return frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

}  // namespace

Recording::Recording(const fs::path& path)
    : path_(path),
      demuxer_(path),
      converter_(demuxer_.container(), demuxer_.stream()),
      decoder_(open_decoder(*demuxer_.stream())) {
  written_ = fs::last_write_time(path);
  advance();
}

bool Recording::is_before(const fs::path& path, const Interval& interval) const {
  return path == path_ && fs::last_write_time(path) == written_ &&
         (interval.seconds ? previous_seconds_ + kTimeRounding < interval.start : number_ <= interval.start);
}

int Recording::read(const Interval& interval, const RasterVisitor& visit) {
  int count = 0;
  int patched = 0;
  int lost = 0;
  for (; has_frame_; advance()) {
    const double now = interval.seconds ? seconds_ + kTimeRounding : number_;
    if (interval.end > 0 && (interval.seconds ? now >= interval.end : now > interval.end)) break;
    if (interval.start > 0 && now < interval.start) continue;
    ++count;
    lost += lost_packets_;
    patched += is_patched(*frame_) ? 1 : 0;
    visit([&] { return converter_.raster(*frame_); });
  }

  const bool has_last_frame = !interval.seconds && interval.end > 0 && number_ > interval.end;
  if (!has_frame_ && !has_last_frame) {
    demuxer_.check_is_whole(damaged_packet_ == last_packet_);
    lost += lost_packets_;
  }
  if (2 * (lost + patched) > count + lost) {
    fail("damaged video: {} of its {} frames cannot be decoded", lost + patched, count + lost);
  }
  return count;
}

void Recording::advance() {
  previous_seconds_ = seconds_;
  lost_packets_ = 0;
  ++number_;

  int status = avcodec_receive_frame(decoder_.get(), frame_.get());
  for (; status < 0 && status != AVERROR_EOF; status = avcodec_receive_frame(decoder_.get(), frame_.get())) {
    if (status != AVERROR(EAGAIN)) {
      ++lost_packets_;
      damaged_packet_ = last_packet_;
    }
    if (draining_) break;
    send_packet();
  }
  has_frame_ = status >= 0;
  if (!has_frame_) return;

  if (is_patched(*frame_)) {
    damaged_packet_ = std::max(damaged_packet_, static_cast<int>(reinterpret_cast<std::intptr_t>(frame_->opaque)));
  }
  converter_.note_orientation(*frame_);
  set_time();
}

void Recording::send_packet() {
  // A decoder that had no room for the last packet is offered it again.
  if (packet_->size == 0) {
    draining_ = !demuxer_.read(*packet_);
    if (!draining_) ++last_packet_;
    packet_->opaque = reinterpret_cast<void*>(std::intptr_t{last_packet_});  // NOLINT(performance-no-int-to-ptr)
  }
  const int status = avcodec_send_packet(decoder_.get(), draining_ ? nullptr : packet_.get());
  if (status == AVERROR(EAGAIN)) return;

  if (status < 0) ++lost_packets_;
  if (status < 0 || (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0) damaged_packet_ = last_packet_;
  av_packet_unref(packet_.get());
}

void Recording::set_time() {
  const AVFormatContext& container = *demuxer_.container();
  const double tick = av_q2d(demuxer_.stream()->time_base);

  seconds_ = next_seconds_;
  if (frame_->best_effort_timestamp != AV_NOPTS_VALUE) {
    const double stamp = tick * static_cast<double>(frame_->best_effort_timestamp);
    if (!origin_) {
      // AVI has only the times of decoding, which are late by as many frames as the decoder holds back.
      const bool has_clock = frame_->pts != AV_NOPTS_VALUE && container.start_time != AV_NOPTS_VALUE;
      origin_ = has_clock ? static_cast<double>(container.start_time) / AV_TIME_BASE : stamp - next_seconds_;
    }
    const double step = stamp - *origin_ - next_seconds_;
    const bool may_jump = (container.iformat->flags & AVFMT_TS_DISCONT) != 0;
    if (may_jump && (step < -kLongestStepBack || step > kLongestStepForward)) *origin_ += step;
    seconds_ = stamp - *origin_;
  }
  next_seconds_ =
      seconds_ + (frame_->duration > 0 ? tick * static_cast<double>(frame_->duration) : kUsualFrameSeconds);
}

}  // namespace lupi
