#include "extract/preview.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "extract/descriptors/network_features.h"
#include "extract/geometry/skeleton.h"
#include "extract/media/network_input.h"
#include "extract/media/pictures.h"

namespace lupi {
namespace {

constexpr int kPreviewSide = 128;
constexpr int kPreviewQuality = 85;

/// Pictures are decoded no smaller than this, which is above any built-in network's resolution.
constexpr int kPreviewDecodeSide = 512;

cv::Mat fitted_to_preview(const cv::Mat& picture) {
  const double factor = static_cast<double>(kPreviewSide) / std::max(picture.cols, picture.rows);
  return resized(picture, scaled_size(picture.size(), factor, 1, kPreviewSide));
}

/// The very values that go into the network, with their normalisation undone.
cv::Mat network_view(const Picture& picture, const Preprocessing& steps) {
  std::vector<float> values;
  append_network_input(picture, steps, values);
  cv::Mat view(steps.crop, steps.crop, CV_32FC3, values.data());
  cv::multiply(view, cv::Scalar(steps.deviation[0], steps.deviation[1], steps.deviation[2]), view);
  view += cv::Scalar(steps.mean[0], steps.mean[1], steps.mean[2]);

  cv::Mat shown;
  view.convertTo(shown, CV_8U);
  if (!steps.bgr) cv::cvtColor(shown, shown, cv::COLOR_RGB2BGR);
  return shown;
}

std::vector<cv::Mat> picture_previews(const RecipePart& part, const Input& input) {
  const std::optional<Preprocessing> steps = network_preprocessing(part);
  std::vector<cv::Mat> previews;
  for_each_picture(input, picture_options(part), kPreviewDecodeSide, [&](const Picture& picture) {
    cv::Mat shown;
    if (steps) {
      shown = network_view(picture, *steps);
    } else {
      cv::cvtColor(picture.pixels, shown, cv::COLOR_RGB2GRAY);  // Local descriptors see no colour.
    }
    previews.push_back(fitted_to_preview(shown));
  });
  return previews;
}

/// The square that holds every known joint of a clip, with a margin.
cv::Rect2f bounds_of_poses(const std::vector<Track>& people) {
  constexpr float kMargin = 1.15F;
  Eigen::Array2f low = Eigen::Array2f::Constant(HUGE_VALF);
  Eigen::Array2f high = -low;
  for (const Track& track : people) {
    for (const Pose& pose : track) {
      for (int joint = 0; joint < Joint::count; ++joint) {
        const Eigen::Array2f point(pose(joint, 0), pose(joint, 1));
        if (!point.allFinite()) continue;
        low = low.min(point);
        high = high.max(point);
      }
    }
  }
  const float side = std::max(kMargin * (high - low).maxCoeff(), std::numeric_limits<float>::min());
  const Eigen::Array2f corner = (low + high - side) / 2;
  return {corner[0], corner[1], side, side};
}

void draw_pose(const Pose& pose, const cv::Rect2f& bounds, cv::Mat& canvas) {
  constexpr int kHeadRadius = 5;
  const cv::Scalar left_colour(178, 114, 0);
  const cv::Scalar other_colour(60, 60, 60);
  const auto is_known = [&](int joint) { return pose.row(joint).head<2>().allFinite(); };
  const auto place = [&](int joint) {
    const cv::Point2f fraction((pose(joint, 0) - bounds.x) / bounds.width,
                               1 - (pose(joint, 1) - bounds.y) / bounds.height);
    return cv::Point(fraction * kPreviewSide);
  };

  constexpr std::array kLeftJoints{Joint::left_shoulder, Joint::left_elbow, Joint::left_wrist,
                                   Joint::left_hip,      Joint::left_knee,  Joint::left_ankle};
  for (const Bone& bone : kBones) {
    if (!is_known(bone.from) || !is_known(bone.to)) continue;
    const cv::Scalar& colour = contains(kLeftJoints, bone.to) ? left_colour : other_colour;
    cv::line(canvas, place(bone.from), place(bone.to), colour, 2, cv::LINE_AA);
  }
  if (is_known(Joint::head))
    cv::circle(canvas, place(Joint::head), kHeadRadius, other_colour, cv::FILLED, cv::LINE_AA);
}

std::vector<cv::Mat> skeleton_previews(const RecipePart& part, const Input& input, std::size_t most) {
  const std::vector<Track> people =
      track_people(read_skeleton(input, parse_options<SkeletonOptions>(part.options)));
  const cv::Rect2f bounds = bounds_of_poses(people);
  std::vector<cv::Mat> previews;
  for (const std::size_t frame : spread_over(people[0].size(), most)) {
    cv::Mat canvas(kPreviewSide, kPreviewSide, CV_8UC3, cv::Scalar::all(255));
    for (const Track& track : people) {
      if (frame < track.size()) draw_pose(track[frame], bounds, canvas);
    }
    previews.push_back(canvas);
  }
  return previews;
}

}  // namespace

Indices spread_over(std::size_t count, std::size_t most) {
  const std::size_t taken = std::min(count, most);
  Indices positions;
  for (std::size_t i = 0; i < taken; ++i) positions.push_back(static_cast<int>((2 * i + 1) * count / (2 * taken)));
  return positions;
}

std::pair<int, int> picture_size(const fs::path& file) {
  const cv::Size size = decode_image(read_file(file), {.least_side = 1}).full_size;
  return {size.width, size.height};
}

Strings preview(const RecipePart& part, const Input& input, std::size_t most) {
  const std::vector<cv::Mat> all =
      input.kind == InputKind::skeleton ? skeleton_previews(part, input, most) : picture_previews(part, input);
  Strings jpegs;
  for (const int position : spread_over(all.size(), most)) {
    std::vector<uchar> bytes;
    cv::imencode(".jpg", all[position], bytes, {cv::IMWRITE_JPEG_QUALITY, kPreviewQuality});
    jpegs.emplace_back(bytes.begin(), bytes.end());
  }
  return jpegs;
}

}  // namespace lupi
