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

void visit_video(const Input& input, const PictureOptions& options, const PictureVisitor& visit) {
  const bool use_flow = options.input == VideoInput::flow;
  OpticalFlow flow("dis");
  for (const auto& [frame, next] : sample_frames(input, options.range, options.frames, use_flow)) {
    visit(Picture(use_flow ? flow_image(flow(converted(frame, cv::COLOR_BGR2GRAY),
                                             converted(next.empty() ? frame : next, cv::COLOR_BGR2GRAY)))
                           : converted(frame, cv::COLOR_BGR2RGB)));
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
    write_image(folder / fmt::format("view-{:02}.png", count++), picture.pixels);
  });
  return count;
}

std::string thumbnail(const Input& input, int side) {
  std::vector<uchar> bytes;
  for_each_picture(input, {.frames = 1}, side, [&](const Picture& picture) {
    if (!bytes.empty()) return;
    const double factor = static_cast<double>(side) / std::max(picture.pixels.cols, picture.pixels.rows);
    const cv::Mat small = resized(picture.pixels, scaled_size(picture.pixels.size(), factor, 1, side));
    cv::imencode(".jpg", converted(small, cv::COLOR_RGB2BGR), bytes, {cv::IMWRITE_JPEG_QUALITY, 80});
  });
  return {bytes.begin(), bytes.end()};
}

}  // namespace lupi
