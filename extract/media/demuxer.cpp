#include "extract/media/demuxer.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "extract/media/video_formats.h"

namespace lupi {
namespace {

constexpr int kReadBytes = 32 << 10;
constexpr std::uint64_t kHeaderBytes = 4096;

/// A file with less than this fraction of its stated size is truncated. Above it, little but an index is missing.
constexpr double kLeastSizeFraction = 0.95;

/// The same for its stated duration, which writers only estimate.
constexpr double kLeastDurationFraction = 0.5;

/// Broadcasts, camcorders and DVDs are written in packets of these sizes, and may well stop within a frame.
constexpr std::array<std::uint64_t, 4> kStreamPacketBytes{188, 192, 204, 2048};

/// Every kind of DV frame is a multiple of this.
constexpr std::uint64_t kDvFrameUnitBytes = 24000;

/// After this many errors in a row, a demuxer has not found its way back into the stream.
constexpr int kMostReadErrors = 1000;

/// The first video stream, passing over cover art.
AVStream* main_video_stream(const AVFormatContext& container) {
  AVStream* still = nullptr;
  for (AVStream* const stream : std::span(container.streams, container.nb_streams)) {
    const bool is_cover = (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO || is_cover) continue;
    if (stream->nb_frames != 1) return stream;
    if (still == nullptr) still = stream;
  }
  if (still == nullptr) fail("it holds no video stream");
  return still;
}

/// The size of Matroska's segment, which holds all but the file's first few bytes.
std::uint64_t matroska_size(std::string_view header) {
  const std::size_t segment = header.find("\x18\x53\x80\x67");
  if (segment == std::string_view::npos || segment + 12 > header.size()) return 0;

  // The number's leading zeros say how many more bytes it has. All ones mean that the size is unknown.
  const std::uint64_t field = AV_RB64(&header[segment + 4]);
  const int length = std::countl_zero(field) + 1;
  if (length > 8) return 0;
  const std::uint64_t unknown = (1ULL << (7 * length)) - 1;
  const std::uint64_t size = field >> (64 - 8 * length) & unknown;
  return size == unknown ? 0 : size;
}

/// The size that an AVI, Matroska or Windows Media file states for itself; else 0.
std::uint64_t size_in_header(std::string_view header) {
  if (header.starts_with("RIFF") && header.size() >= 8) {
    const std::uint32_t size = AV_RL32(&header[4]);
    return size == UINT32_MAX ? 0 : size;  // Written to a pipe.
  }
  if (header.starts_with("\x1A\x45\xDF\xA3")) return matroska_size(header);
  if (header.starts_with("\x30\x26\xB2\x75")) {
    const std::size_t properties = header.find("\xA1\xDC\xAB\x8C\x47\xA9\xCF\x11");
    if (properties != std::string_view::npos && properties + 48 <= header.size())
      return AV_RL64(&header[properties + 40]);
  }
  return 0;
}

/// The fraction of the frames in the stream's index that lie within the file, as MP4's index has them all.
double indexed_fraction(AVStream* stream, std::uint64_t file_size) {
  const int count = avformat_index_get_entries_count(stream);
  int present = 0;
  for (int i = 0; i < count; ++i) {
    const AVIndexEntry* const entry = avformat_index_get_entry(stream, i);
    if (static_cast<std::uint64_t>(entry->pos) + entry->size <= file_size) ++present;
  }
  return count > 0 ? static_cast<double>(present) / count : 1;
}

/// A GIF's last block ends in a zero. A semicolon should follow, and some writers add a little more.
bool has_gif_ending(const InputFile& file) {
  constexpr std::uint64_t kTailBytes = 256;
  const std::uint64_t length = std::min(file.size(), kTailBytes);
  const std::string tail = file.read(file.size() - length, length);
  return tail.ends_with('\0') || tail.find(std::string_view("\0;", 2)) != std::string::npos;
}

}  // namespace

Demuxer::Demuxer(const fs::path& path) : file_(path) {
  if (file_.size() == 0) fail("empty file");
  auto* const buffer = static_cast<std::uint8_t*>(av_malloc(kReadBytes));
  reader_.reset(avio_alloc_context(buffer, kReadBytes, 0, this, read_bytes, nullptr, seek));

  AVFormatContext* container = avformat_alloc_context();
  container->pb = reader_.get();
  container->format_whitelist = av_strdup(video_demuxers().c_str());
  container->protocol_whitelist = av_strdup("none");
  const int opened = avformat_open_input(&container, "", nullptr, nullptr);  // Frees the context if it fails.
  container_.reset(container);
  if (opened < 0 || avformat_find_stream_info(container, nullptr) < 0) {
    if (read_failure_) std::rethrow_exception(read_failure_);
    fail("not a video that can be decoded, or truncated");
  }
  stream_ = main_video_stream(*container);
}

bool Demuxer::read(AVPacket& packet) {
  for (int errors = 0; errors < kMostReadErrors;) {
    av_packet_unref(&packet);
    const int status = av_read_frame(container_.get(), &packet);
    if (read_failure_) std::rethrow_exception(read_failure_);
    if (status == AVERROR_EOF || (status < 0 && avio_feof(reader_.get()) != 0)) return false;
    if (status < 0) {
      ++errors;
      continue;
    }

    const std::int64_t time = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
    const double tick = av_q2d(container_->streams[packet.stream_index]->time_base);
    end_seconds_ =
        std::max(end_seconds_, tick * (static_cast<double>(time) + static_cast<double>(packet.duration)));
    end_of_packet_ = static_cast<std::uint64_t>(packet.pos) + packet.size;
    if (packet.stream_index == stream_->index && packet.size > 0) return true;
  }
  fail("damaged video: it cannot be read beyond {:.1f} s", end_seconds_);
}

void Demuxer::check_is_whole(bool last_frame_is_damaged) const {
  const auto size = static_cast<double>(file_.size());
  const auto stated_size = static_cast<double>(size_in_header(file_.read(0, std::min(file_.size(), kHeaderBytes))));
  if (is_format("mov") || stated_size > 0) {
    const double fraction = stated_size > 0 ? size / stated_size : indexed_fraction(stream_, file_.size());
    if (fraction < kLeastSizeFraction) fail("truncated video: the file holds {:.0f}% of it", 100 * fraction);
  }

  // Where a header counts frames, the duration comes from that count, which is often wrong.
  const bool counts_frames = stream_->nb_frames > 0;
  const double duration = static_cast<double>(container_->duration) / AV_TIME_BASE;
  const bool states_duration = container_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
  if (!counts_frames && states_duration && end_seconds_ > 0 && end_seconds_ < kLeastDurationFraction * duration) {
    fail("truncated video: it ends after {:.1f} s of {:.1f} s", end_seconds_, duration);
  }

  if (stated_size == 0 && ends_abruptly(last_frame_is_damaged)) fail("truncated video: it ends within a frame");
}

bool Demuxer::is_format(const char* name) const { return container_->iformat == av_find_input_format(name); }

bool Demuxer::ends_abruptly(bool last_frame_is_damaged) const {
  if (is_format("mov")) return false;
  if (is_format("gif")) return !has_gif_ending(file_);
  if (is_format("dv")) return file_.size() % kDvFrameUnitBytes != 0;
  if (is_format("yuv4mpegpipe")) return end_of_packet_ < file_.size();

  const bool ends_with_packet =
      std::ranges::any_of(kStreamPacketBytes, [&](auto bytes) { return file_.size() % bytes == 0; });
  return !ends_with_packet && (last_frame_is_damaged || is_format("mpegts"));
}

int Demuxer::read_bytes(void* self, std::uint8_t* into, int size) {
  Demuxer& demuxer = *static_cast<Demuxer*>(self);
  if (demuxer.position_ >= demuxer.file_.size()) return AVERROR_EOF;
  const std::uint64_t count = std::min<std::uint64_t>(size, demuxer.file_.size() - demuxer.position_);
  try {
    demuxer.file_.read(demuxer.position_, std::span(reinterpret_cast<char*>(into), count));
  } catch (const Error&) {
    demuxer.read_failure_ = std::current_exception();
    return AVERROR(EIO);
  }
  demuxer.position_ += count;
  return static_cast<int>(count);
}

std::int64_t Demuxer::seek(void* self, std::int64_t offset, int whence) {
  Demuxer& demuxer = *static_cast<Demuxer*>(self);
  if (whence == AVSEEK_SIZE) return static_cast<std::int64_t>(demuxer.file_.size());
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  demuxer.position_ = offset;
  return offset;
}

}  // namespace lupi
