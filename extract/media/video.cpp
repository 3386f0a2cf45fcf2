#include "extract/media/video.h"

#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "core/error.h"
#include "extract/media/image.h"

namespace lupi {
namespace {

using FrameVisitor = std::function<void(const std::function<cv::Mat()>&)>;

/// The factor that takes a depth map to 8 bits: its far end, less the odd outlier, goes to 80% of the range.
double depth_gain(const cv::Mat& depth) {
  std::vector<std::uint16_t> values(depth.begin<std::uint16_t>(), depth.end<std::uint16_t>());
  std::erase(values, 0);
  if (values.empty()) return 0;
  const auto far = values.begin() + std::ssize(values) * 99 / 100;
  std::ranges::nth_element(values, far);
  return 0.8 * 255 / *far;
}

int read_frame_files(const Input& input, const FrameVisitor& visit) {
  if (input.interval.seconds) fail("a folder of frames has no frame rate; give start and end as frame numbers");
  const auto count = static_cast<double>(input.files.size());
  const int first = static_cast<int>(std::clamp(input.interval.start, 1.0, count + 1));
  const int last = static_cast<int>(input.interval.end > 0 ? std::min(input.interval.end, count) : count);
  double gain = 0;  // One for the whole clip, or brightness would flicker.
  for (int number = first; number <= last; ++number) {
    visit([&] {
      const fs::path& file = input.files[number - 1];
      cv::Mat frame;
      try {
        frame = decode_image(read_file(file), {.keep_depth = true}).pixels;
      } catch (const Error& error) {
        fail("frame {}: {}", file.filename().string(), error.what());
      }
      if (frame.depth() == CV_16U) {
        if (gain == 0) gain = depth_gain(frame);
        frame.convertTo(frame, CV_8U, gain);
      }
      cv::cvtColor(frame, frame, frame.channels() == 1 ? cv::COLOR_GRAY2BGR : cv::COLOR_RGB2BGR);
      return frame;
    });
  }
  return last - first + 1;
}

/// Counts frames by decoding them: headers misstate their number, and seeking is inexact.
class Recording {
 public:
  explicit Recording(const fs::path& path) : path_(path), written_(fs::last_write_time(path)) {
    if (fs::file_size(path) == 0) fail("empty file");
    // An absolute path, so that FFmpeg cannot take a name for a protocol.
    if (!capture_.open(fs::absolute(path).string(), cv::CAP_FFMPEG, {cv::CAP_PROP_N_THREADS, 1})) {
      fail("not a video that can be decoded, or truncated");
    }
    capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 1);
    if (capture_.get(cv::CAP_PROP_FRAME_WIDTH) * capture_.get(cv::CAP_PROP_FRAME_HEIGHT) > kMaxPixels) {
      fail("its frames are over the limit of {} megapixels", kMaxPixels / 1e6);
    }
    advance();
  }

  /// Whether reading on from here gives every frame of the interval.
  bool is_before(const fs::path& path, const Interval& interval) const {
    return path == path_ && fs::last_write_time(path) == written_ &&
           (interval.seconds ? previous_seconds_ < interval.start : number_ <= interval.start);
  }

  int read(const Interval& interval, const FrameVisitor& visit) {
    int count = 0;
    for (; has_frame_; advance()) {
      const double now = interval.seconds ? seconds_ : number_;
      if (interval.end > 0 && (interval.seconds ? now >= interval.end : now > interval.end)) break;
      if (now < interval.start) continue;
      ++count;
      visit([&] {
        cv::Mat frame;
        if (!capture_.retrieve(frame)) fail("frame {} cannot be decoded", number_);
        return frame;
      });
    }
    return count;
  }

 private:
  void advance() {
    previous_seconds_ = seconds_;
    has_frame_ = capture_.grab();
    seconds_ = capture_.get(cv::CAP_PROP_POS_MSEC) / 1000 + 1e-6;
    ++number_;
  }

  fs::path path_;
  fs::file_time_type written_;
  cv::VideoCapture capture_;
  bool has_frame_ = false;
  int number_ = 0;
  double seconds_ = -1;
  double previous_seconds_ = -1;
};

int read_video_file(const Input& input, const FrameVisitor& visit) {
  const fs::path& path = input.files[0];
  const InputFile readable(path);
  if (input.interval.whole()) return Recording(path).read(input.interval, visit);
  // The parts of a long recording come in order, and each goes on from where the last one stopped.
  thread_local std::unique_ptr<Recording> open;
  if (!open || !open->is_before(path, input.interval)) open = std::make_unique<Recording>(path);
  return open->read(input.interval, visit);
}

}  // namespace

void read_frames(const Input& input, const FrameVisitor& visit) {
  const int count = input.frame_files ? read_frame_files(input, visit) : read_video_file(input, visit);
  if (count <= 0) fail("no frame can be decoded{}", input.interval.whole() ? "" : " between start and end");
}

}  // namespace lupi
