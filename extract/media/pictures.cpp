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

constexpr int kFlowSide = 240;
constexpr int kLargestFrameSide = 720;

OptionList video_options() {
  return {Option::integer("frames", "5", 1, 256, "For a video: how many frames to sample, evenly"),
          Option::choice("input", {"rgb", "flow"}, "For a video: the frames, or images of their optical flow")};
}

OptionList mesh_options() {
  return {Option::choice("up", {"auto", "x", "y", "z", "-x", "-y", "-z"},
                         "For a mesh: the axis that points up; auto is z for OFF and STL, y for the rest")};
}

struct FramePair {
  cv::Mat frame;
  cv::Mat next;
};

/// Evenly spaced frames of a stream of unknown length: whenever too many are held, every other one is dropped.
std::vector<FramePair> sample_frames(const Input& input, const RangeRule& range, std::size_t wanted,
                                     bool with_next) {
  std::vector<FramePair> held;
  std::size_t stride = 1;
  std::size_t number = 0;
  cv::Size size;
  const auto hold = [&](const std::function<cv::Mat()>& decode) {
    const bool sampled = number++ % stride == 0;
    const bool follows = with_next && !held.empty() && held.back().next.empty();
    if (!sampled && !follows) return;
    const cv::Mat frame = decode();
    const int shorter = std::min({frame.cols, frame.rows, kLargestFrameSide});
    if (size.empty()) size = working_size(frame.size(), with_next ? kFlowSide : shorter);
    if (follows) held.back().next = resized(frame, size);
    if (sampled) held.push_back({resized(frame, size), {}});
    if (held.size() > 6 * wanted) {
      for (std::size_t i = 0; 2 * i < held.size(); ++i) held[i] = held[2 * i];
      held.resize((held.size() + 1) / 2);
      stride *= 2;
    }
  };
  read_frames(input, hold, range);

  if (with_next && held.size() > 1 && held.back().next.empty()) held.pop_back();
  std::vector<FramePair> chosen(wanted);
  for (std::size_t i = 0; i < wanted; ++i) chosen[i] = held[(2 * i + 1) * held.size() / (2 * wanted)];
  return chosen;
}

cv::Mat converted(const cv::Mat& image, cv::ColorConversionCodes code) {
  cv::Mat result;
  cv::cvtColor(image, result, code);
  return result;
}

void visit_video(const Input& input, const Options& options, const PictureVisitor& visit) {
  const bool use_flow = options.text("input") == "flow";
  OpticalFlow flow("dis");
  for (const auto& [frame, next] :
       sample_frames(input, RangeRule::from(options), options.integer("frames"), use_flow)) {
    visit(Picture(use_flow ? flow_image(flow(converted(frame, cv::COLOR_BGR2GRAY),
                                             converted(next.empty() ? frame : next, cv::COLOR_BGR2GRAY)))
                           : converted(frame, cv::COLOR_BGR2RGB)));
  }
}

}  // namespace

Option pooling_option() {
  return Option::choice("pool", {"auto", "each", "mean"},
                        "Whether each view or frame is a sample, or their mean is; auto averages only frames");
}

OptionList picture_options() {
  return video_options() + mesh_options() + OptionList{range_option(), pooling_option()};
}

OptionList options_without_effect(InputKind kind) {
  OptionList options{pooling_option()};
  if (kind != InputKind::video) options = options + video_options();
  if (kind != InputKind::mesh) options = options + mesh_options();
  if (kind == InputKind::mesh) options.push_back(range_option());
  return options;
}

void for_each_picture(const Input& input, const Options& options, int least_side, const PictureVisitor& visit) {
  if (input.kind == InputKind::video) {
    visit_video(input, options, visit);
  } else if (input.kind == InputKind::mesh) {
    render_views(load_mesh(input.files, options.text("up")), [&](const cv::Mat& view) { visit(Picture(view)); });
  } else {
    const ImageRequest request{.region = input.region, .least_side = least_side, .range = RangeRule::from(options)};
    for_each_page(read_file(input.files[0]), request, visit);
  }
}

int write_pictures(const Input& input, const Options& options, const fs::path& folder) {
  int count = 0;
  for_each_picture(input, options, 0, [&](const Picture& picture) {
    write_image(folder / fmt::format("view-{:02}.png", count++), picture.pixels);
  });
  return count;
}

std::string thumbnail(const Input& input, int side) {
  Options options(picture_options());
  options.set(video_options()[0], "1");
  std::vector<uchar> bytes;
  for_each_picture(input, options, side, [&](const Picture& picture) {
    if (!bytes.empty()) return;
    const double factor = static_cast<double>(side) / std::max(picture.pixels.cols, picture.pixels.rows);
    const cv::Mat small = resized(picture.pixels, scaled_size(picture.pixels.size(), factor, 1, side));
    cv::imencode(".jpg", converted(small, cv::COLOR_RGB2BGR), bytes, {cv::IMWRITE_JPEG_QUALITY, 80});
  });
  return {bytes.begin(), bytes.end()};
}

}  // namespace lupi
