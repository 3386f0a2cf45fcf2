#include "extract/synthetic.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "core/error.h"
#include "core/random.h"
#include "extract/geometry/skeleton.h"
#include "extract/media/image.h"

namespace lupi {
namespace {

constexpr int kDrawingSide = 96;

cv::Scalar random_colour(Random& random, double low, double high) {
  return {random.uniform(low, high), random.uniform(low, high), random.uniform(low, high), 255};
}

cv::Point random_point(Random& random, double margin) {
  return cv::Point2d{random.uniform(margin, kDrawingSide - margin), random.uniform(margin, kDrawingSide - margin)};
}

void draw_clutter(cv::Mat& image, Random& random, int strokes) {
  for (int i = 0; i < strokes; ++i) {
    const cv::Point from = random_point(random, 0);
    const cv::Point to = from + (random_point(random, 0) - from) / 3;
    cv::line(image, from, to, random_colour(random, 40, 215), 2, cv::LINE_AA);
  }
}

cv::Rect draw_shape(cv::Mat& image, std::string_view shape, Random& random) {
  const double radius = random.uniform(17, 28);
  const cv::Point centre = random_point(random, radius + 3);
  const double turn = random.uniform(-0.25, 0.25);
  const int corners = shape == "circle" ? 40 : shape == "cross" ? 4 : 3;
  std::vector<cv::Point> outline;
  for (int i = 0; i < corners; ++i) {
    const double angle = turn + 2 * std::numbers::pi * i / corners;
    outline.push_back(centre + cv::Point(radius * cv::Point2d(std::sin(angle), -std::cos(angle))));
    if (shape == "cross") outline.push_back(centre);
  }
  cv::polylines(image, outline, true, random_colour(random, 0, 70), 3, cv::LINE_AA);
  return cv::boundingRect(outline) + cv::Size(6, 6) - cv::Point(3, 3);
}

/// The figure at a phase of its gesture, in torsos from the pelvis, with y up.
Pose gesture_pose(std::string_view gesture, double phase) {
  const auto amount = static_cast<float>((1 - std::cos(phase)) / 2);
  const auto doing = [&](std::string_view name) { return gesture == name ? amount : 0.0F; };
  Pose pose = Pose::Zero();
  pose.row(Joint::head) << 0, 1.5F, 0;
  for (int right = 0; right < 2; ++right) {
    const float side = right == 1 ? 1 : -1;
    const auto extend = [&](int from, int to, float length, float angle) {
      pose.row(to + right) =
          pose.row(from + right) + length * Eigen::RowVector3f(side * std::sin(angle), -std::cos(angle), 0);
    };
    const float arm = 0.2F + 2.2F * doing("wave") * static_cast<float>(right) + 1.2F * doing("jump");
    const float leg = 0.9F * doing("kick") * static_cast<float>(right) + 0.35F * doing("jump");
    pose.row(Joint::left_shoulder + right) << side * 0.36F, 1, 0;
    pose.row(Joint::left_hip + right) << side * 0.2F, 0, 0;
    extend(Joint::left_shoulder, Joint::left_elbow, 0.56F, arm);
    extend(Joint::left_elbow, Joint::left_wrist, 0.52F, 1.2F * arm);
    extend(Joint::left_hip, Joint::left_knee, 0.9F, leg + 0.8F * doing("squat"));
    extend(Joint::left_knee, Joint::left_ankle, 0.82F, leg - 0.8F * doing("squat"));
  }
  derive_joints(pose);
  pose.col(1).array() += 0.3F * doing("jump") - 0.5F * doing("squat");
  return pose;
}

std::string skeleton_header() {
  std::string header = "head_x,head_y";
  for (const char* const joint : {"shoulder", "elbow", "wrist", "hip", "knee", "ankle"}) {
    header += fmt::format(",left_{0}_x,left_{0}_y,right_{0}_x,right_{0}_y", joint);
  }
  return header + '\n';
}

void draw_gesture(const fs::path& video, const fs::path& skeleton, std::string_view gesture, Random& random) {
  fs::create_directories(video.parent_path());
  cv::VideoWriter writer(fs::absolute(video).string(), cv::CAP_FFMPEG, cv::VideoWriter::fourcc('M', 'J', 'P', 'G'),
                         15, {kDrawingSide, kDrawingSide});
  if (!writer.isOpened()) fail("cannot write {}", video.string());
  const double scale = random.uniform(11, 19);
  const double speed = random.uniform(0.36, 0.48);
  const cv::Point2d origin = random_point(random, 40);
  cv::Mat ground(2 * kDrawingSide, 2 * kDrawingSide, CV_8UC3, random_colour(random, 130, 220));
  cv::Mat window = ground({kDrawingSide / 2, kDrawingSide / 2, kDrawingSide, kDrawingSide});
  draw_clutter(window, random, 25);
  const cv::Point2d drift{random.uniform(-0.7, 0.7), random.uniform(-0.7, 0.7)};

  std::string joints = skeleton_header();
  for (int t = 0; t < 14; ++t) {
    cv::Mat frame;
    cv::getRectSubPix(ground, window.size(), cv::Point2d(kDrawingSide, kDrawingSide) + t * drift, frame);
    const Pose pose = gesture_pose(gesture, speed * t);
    const auto point = [&](int joint) { return origin + scale * cv::Point2d(pose(joint, 0), -pose(joint, 1)); };
    for (const Bone& bone : kBones) cv::line(frame, point(bone.from), point(bone.to), {30, 30, 30}, 2, cv::LINE_AA);
    writer.write(frame);
    for (int joint = 0; joint < Joint::kMeasured; ++joint) {
      const cv::Point2d seen = point(joint) + 0.4 * cv::Point2d{random.normal(), random.normal()};
      joints += fmt::format("{:.2f},{:.2f}{}", seen.x, seen.y, joint + 1 < Joint::kMeasured ? ',' : '\n');
    }
  }
  write_file(skeleton, joints);
}

}  // namespace

void draw_shapes(const fs::path& folder, const SyntheticOptions& options) {
  Random random(options.seed);
  for (const std::string_view shape : {"circle", "cross", "triangle"}) {
    for (int i = 0; i < options.per_class; ++i) {
      const std::string id = fmt::format("{0}/{0}-{1:03}", shape, i);
      cv::Mat photo(kDrawingSide, kDrawingSide, CV_8UC3, random_colour(random, 130, 220));
      draw_clutter(photo, random, 14);
      const cv::Rect box = draw_shape(photo, shape, random);
      write_image(folder / "photos" / (id + ".jpg"), photo);
      write_file(
          folder / "boxes" / (id + ".xml"),
          fmt::format("<annotation><object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax>"
                      "<ymax>{}</ymax></bndbox></object></annotation>\n",
                      shape, box.x, box.y, box.br().x, box.br().y));

      cv::Mat art(kDrawingSide, kDrawingSide, CV_8UC4, cv::Scalar::all(0));
      draw_shape(art, shape, random);
      std::vector<uchar> png;
      cv::imencode(".png", art, png);
      write_file(folder / "clipart" / shape / fmt::format("art-{:03}.png", i), bytes_of(png.data(), png.size()));
    }
  }
}

void draw_gestures(const fs::path& folder, const SyntheticOptions& options) {
  Random random(options.seed, 1);
  for (const std::string_view gesture : {"jump", "kick", "squat", "wave"}) {
    for (int i = 0; i < options.per_class; ++i) {
      const std::string id = fmt::format("{0}/{0}_s{1}_t{2}", gesture, i / 2 + 1, i % 2 + 1);
      draw_gesture(folder / "videos" / (id + ".avi"), folder / "skeletons" / (id + ".csv"), gesture, random);
    }
  }
}

}  // namespace lupi
