#include "extract/media/pictures.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "extract/geometry/render.h"
#include "extract/media/flow.h"
#include "extract/media/image.h"
#include "extract/media/value_range.h"
#include "extract/media/video.h"

namespace lupi {
namespace {

using PictureVisitor = std::function<void(const Picture&)>;

// The shorter side at which frames are held: for optical flow, and at most otherwise.
constexpr int kFlowSide = 240;
constexpr int kLargestFrameSide = 720;

/// With this many frames held for each that is wanted, those chosen at the end are spaced evenly enough.
constexpr std::size_t kHeldPerWantedFrame = 6;

constexpr int kThumbnailQuality = 80;

struct FramePair {
  cv::Mat frame;
  cv::Mat next;
};

/// Takes evenly spaced frames from a stream of unknown length: whenever too many are held, every other one is
/// dropped.
class FrameSampler {
 public:
  /// With `with_next`, each frame comes with the one after it, for optical flow.
  FrameSampler(std::size_t wanted, bool with_next) : wanted_(wanted), with_next_(with_next) {}

  void offer(const std::function<cv::Mat()>& decode) {
    const bool is_sampled = offered_ % stride_ == 0;
    const bool follows_sample = with_next_ && !held_.empty() && held_.back().next.empty();
    ++offered_;
    if (!is_sampled && !follows_sample) return;

    const cv::Mat frame = at_working_size(decode());
    if (follows_sample) held_.back().next = frame;
    if (is_sampled) held_.push_back({.frame = frame, .next = {}});
    if (held_.size() > kHeldPerWantedFrame * wanted_) drop_every_other();
  }

  /// The middle frame of each of `wanted` equal parts. At least one frame must have been offered.
  std::vector<FramePair> chosen() const {
    const bool last_lacks_next = with_next_ && held_.size() > 1 && held_.back().next.empty();
    const std::size_t usable = held_.size() - (last_lacks_next ? 1 : 0);

    std::vector<FramePair> pairs(wanted_);
    for (std::size_t i = 0; i < wanted_; ++i) pairs[i] = held_[(2 * i + 1) * usable / (2 * wanted_)];
    return pairs;
  }

 private:
  /// The first frame decides the size of all.
  cv::Mat at_working_size(const cv::Mat& frame) {
    if (size_.empty()) {
      const int shorter_side = with_next_ ? kFlowSide : std::min({frame.cols, frame.rows, kLargestFrameSide});
      size_ = working_size(frame.size(), shorter_side);
    }
    return resized(frame, size_);
  }

  void drop_every_other() {
    for (std::size_t i = 0; 2 * i < held_.size(); ++i) held_[i] = held_[2 * i];
    held_.resize((held_.size() + 1) / 2);
    stride_ *= 2;
  }

  std::size_t wanted_;
  bool with_next_;
  std::vector<FramePair> held_;
  std::size_t offered_ = 0;
  std::size_t stride_ = 1;
  cv::Size size_;
};

cv::Mat converted(const cv::Mat& image, cv::ColorConversionCodes code) {
  cv::Mat result;
  cv::cvtColor(image, result, code);
  return result;
}

void visit_video(const Input& input, const PictureOptions& options, const PictureVisitor& visit) {
  const bool use_flow = options.input == VideoInput::flow;
  FrameSampler sampler(options.frames, use_flow);
  read_frames(input, [&](const std::function<cv::Mat()>& decode) { sampler.offer(decode); }, options.range);

  OpticalFlow flow(FlowMethod::dis);
  for (const auto& [frame, next] : sampler.chosen()) {
    if (use_flow) {
      const cv::Mat from = converted(frame, cv::COLOR_BGR2GRAY);
      const cv::Mat to = next.empty() ? from : converted(next, cv::COLOR_BGR2GRAY);
      visit(Picture(flow_image(flow(from, to))));
    } else {
      visit(Picture(converted(frame, cv::COLOR_BGR2RGB)));
    }
  }
}

void visit_image(const Input& input, const ImageRequest& request, const PictureVisitor& visit) {
  if (input.pixels) {
    visit(picture_from_pixels(*input.pixels, request));
  } else if (input.files.empty()) {
    for_each_page(input.encoded, request, visit);
  } else {
    for_each_page(read_file(input.files[0]), request, visit);
  }
}

}  // namespace

void for_each_picture(const Input& input, const PictureOptions& options, int least_side,
                      const PictureVisitor& visit) {
  if (input.kind == InputKind::video) {
    visit_video(input, options, visit);
  } else if (input.kind == InputKind::mesh) {
    render_views(load_mesh(input.files, options.up), [&](const cv::Mat& view) { visit(Picture(view)); });
  } else {
    visit_image(input, {.region = input.region, .least_side = least_side, .range = options.range}, visit);
  }
}

int write_pictures(const Input& input, const PictureOptions& options, const fs::path& folder) {
  int count = 0;
  for_each_picture(input, options, 0, [&](const Picture& picture) {
    write_image(folder / fmt::format("view-{:02}.png", count), picture.pixels);
    ++count;
  });
  return count;
}

std::string thumbnail(const Input& input, int side) {
  std::vector<uchar> bytes;
  for_each_picture(input, {.frames = 1}, side, [&](const Picture& picture) {
    if (!bytes.empty()) return;
    const double factor = static_cast<double>(side) / std::max(picture.pixels.cols, picture.pixels.rows);
    const cv::Mat small = resized(picture.pixels, scaled_size(picture.pixels.size(), factor, 1, side));
    cv::imencode(".jpg", converted(small, cv::COLOR_RGB2BGR), bytes, {cv::IMWRITE_JPEG_QUALITY, kThumbnailQuality});
  });
  return {bytes.begin(), bytes.end()};
}

}  // namespace lupi
