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

/// The numbers that something is drawn from, uniformly.
struct DrawnRange {
  double low = 0;
  double high = 0;
};

// Levels of each colour channel. Shapes are darker than any ground, and some clutter is as dark as they are.
constexpr DrawnRange kGroundLevels{.low = 130, .high = 220};
constexpr DrawnRange kClutterLevels{.low = 40, .high = 215};
constexpr DrawnRange kShapeLevels{.low = 0, .high = 70};

// Shapes, in pixels and radians.
constexpr DrawnRange kShapeRadius{.low = 17, .high = 28};
constexpr DrawnRange kShapeTurn{.low = -0.25, .high = 0.25};
constexpr int kShapeStroke = 3;
constexpr int kThinStroke = 2;
constexpr int kClutterInPhoto = 14;

// Clips. At this speed, a clip shows its gesture about once.
constexpr int kClipFrames = 14;
constexpr double kFramesPerSecond = 15;
constexpr DrawnRange kRadiansPerFrame{.low = 0.36, .high = 0.48};
constexpr DrawnRange kTorsoPixels{.low = 11, .high = 19};
constexpr DrawnRange kGroundDrift{.low = -0.7, .high = 0.7};  // Pixels a frame, as if the camera moved.
constexpr double kPelvisMargin = 40;                          // Keeps the figure near the middle.
constexpr double kJointNoise = 0.4;                           // The deviation of a recorded joint, in pixels.
constexpr int kClutterInClip = 25;

double draw_from(Random& random, DrawnRange range) { return random.uniform(range.low, range.high); }

cv::Scalar random_colour(Random& random, DrawnRange levels) {
  cv::Scalar colour = cv::Scalar::all(255);  // The fourth channel stays opaque.
  for (int channel = 0; channel < 3; ++channel) colour[channel] = draw_from(random, levels);
  return colour;
}

cv::Point2d random_vector(Random& random, DrawnRange range) {
  const double x = draw_from(random, range);
  const double y = draw_from(random, range);
  return {x, y};
}

/// A pixel at least `margin` from every edge.
cv::Point random_point(Random& random, double margin) {
  return random_vector(random, {.low = margin, .high = kDrawingSide - margin});
}

/// Each stroke goes a third of the way from one random point to another.
void draw_clutter(cv::Mat& image, Random& random, int strokes) {
  for (int i = 0; i < strokes; ++i) {
    const cv::Point from = random_point(random, 0);
    const cv::Point towards = random_point(random, 0);
    const cv::Scalar colour = random_colour(random, kClutterLevels);
    cv::line(image, from, from + (towards - from) / 3, colour, kThinStroke, cv::LINE_AA);
  }
}

/// Every shape is drawn as a regular polygon.
struct PolygonShape {
  std::string_view name;
  int corners = 0;
  bool spokes = false;  ///< The outline returns to the centre after each corner.
};

constexpr std::array<PolygonShape, 3> kShapes{{{.name = "circle", .corners = 40},
                                               {.name = "cross", .corners = 4, .spokes = true},
                                               {.name = "triangle", .corners = 3}}};

/// Returns a box around the shape and its stroke.
cv::Rect draw_shape(cv::Mat& image, const PolygonShape& shape, Random& random) {
  const double radius = draw_from(random, kShapeRadius);
  const cv::Point centre = random_point(random, radius + kShapeStroke);
  const double turn = draw_from(random, kShapeTurn);
  const cv::Scalar colour = random_colour(random, kShapeLevels);

  std::vector<cv::Point> outline;
  for (int i = 0; i < shape.corners; ++i) {
    const double angle = turn + 2 * std::numbers::pi * i / shape.corners;
    outline.push_back(centre + cv::Point(radius * cv::Point2d(std::sin(angle), -std::cos(angle))));
    if (shape.spokes) outline.push_back(centre);
  }
  cv::polylines(image, outline, /*isClosed=*/true, colour, kShapeStroke, cv::LINE_AA);

  const cv::Point margin(kShapeStroke, kShapeStroke);
  return cv::boundingRect(outline) + cv::Size(2 * margin) - margin;
}

std::string voc_annotation(std::string_view name, const cv::Rect& box) {
  return fmt::format(
      "<annotation><object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax>"
      "<ymax>{}</ymax></bndbox></object></annotation>\n",
      name, box.x, box.y, box.br().x, box.br().y);
}

void draw_photo(const fs::path& photo, const fs::path& annotation, const PolygonShape& shape, Random& random) {
  const cv::Scalar ground = random_colour(random, kGroundLevels);
  cv::Mat image(kDrawingSide, kDrawingSide, CV_8UC3, ground);
  draw_clutter(image, random, kClutterInPhoto);
  const cv::Rect box = draw_shape(image, shape, random);

  write_image(photo, image);
  write_file(annotation, voc_annotation(shape.name, box));
}

void draw_clip_art(const fs::path& path, const PolygonShape& shape, Random& random) {
  cv::Mat image(kDrawingSide, kDrawingSide, CV_8UC4, cv::Scalar::all(0));
  draw_shape(image, shape, random);

  std::vector<uchar> png;
  cv::imencode(".png", image, png);
  write_file(path, bytes_of(png.data(), png.size()));
}

/// The length of the bone that ends at a joint, in torsos.
float bone_length(Joint::Name end) { return std::ranges::find(kBones, end, &Bone::to)->length; }

/// The figure at a phase of its gesture, in torsos from the pelvis, with y up. A limb's angle is in radians
/// outwards from hanging straight down. The right arm waves, and the right leg kicks.
Pose gesture_pose(std::string_view gesture, double phase) {
  const auto progress = static_cast<float>((1 - std::cos(phase)) / 2);  // From 0 at rest to 1, and back.
  const float wave = gesture == "wave" ? progress : 0;
  const float jump = gesture == "jump" ? progress : 0;
  const float kick = gesture == "kick" ? progress : 0;
  const float squat = gesture == "squat" ? progress : 0;

  Pose pose = Pose::Zero();
  pose.row(Joint::head) << 0, bone_length(Joint::neck) + bone_length(Joint::head), 0;

  // Each right joint follows its left one in Joint::Name.
  for (int right = 0; right < 2; ++right) {
    const float outwards = right == 1 ? 1 : -1;
    const auto add_limb = [&](Joint::Name from, Joint::Name to, float angle) {
      const Eigen::RowVector3f direction(outwards * std::sin(angle), -std::cos(angle), 0);
      pose.row(to + right) = pose.row(from + right) + bone_length(to) * direction;
    };

    const float arm = 0.2F + 2.2F * wave * static_cast<float>(right) + 1.2F * jump;
    pose.row(Joint::left_shoulder + right) << outwards * bone_length(Joint::left_shoulder), 1, 0;
    add_limb(Joint::left_shoulder, Joint::left_elbow, arm);
    add_limb(Joint::left_elbow, Joint::left_wrist, 1.2F * arm);

    const float leg = 0.9F * kick * static_cast<float>(right) + 0.35F * jump;
    pose.row(Joint::left_hip + right) << outwards * bone_length(Joint::left_hip), 0, 0;
    add_limb(Joint::left_hip, Joint::left_knee, leg + 0.8F * squat);
    add_limb(Joint::left_knee, Joint::left_ankle, leg - 0.8F * squat);
  }

  derive_joints(pose);
  pose.col(1).array() += 0.3F * jump - 0.5F * squat;
  return pose;
}

std::string skeleton_header() {
  std::string header = "head_x,head_y";
  for (const char* const joint : {"shoulder", "elbow", "wrist", "hip", "knee", "ankle"}) {
    header += fmt::format(",left_{0}_x,left_{0}_y,right_{0}_x,right_{0}_y", joint);
  }
  return header + '\n';
}

/// Where a figure stands in the picture, and how large it is.
struct FigurePlacement {
  cv::Point2d pelvis;
  double torso_pixels = 0;

  cv::Point2d pixel_of(const Pose& pose, int joint) const {
    return pelvis + torso_pixels * cv::Point2d(pose(joint, 0), -pose(joint, 1));
  }
};

/// The measured joints as a line of CSV, with noise.
std::string skeleton_row(const Pose& pose, const FigurePlacement& figure, Random& random) {
  Strings cells;
  for (int joint = 0; joint < Joint::kMeasured; ++joint) {
    const double noise_x = random.normal();
    const double noise_y = random.normal();
    const cv::Point2d seen = figure.pixel_of(pose, joint) + kJointNoise * cv::Point2d(noise_x, noise_y);
    cells.push_back(fmt::format("{:.2f},{:.2f}", seen.x, seen.y));
  }
  return join(cells, ",") + '\n';
}

/// Twice a frame's size, with clutter in its middle, so that the frame can drift over it.
cv::Mat clip_ground(Random& random) {
  const cv::Scalar colour = random_colour(random, kGroundLevels);
  cv::Mat ground(2 * kDrawingSide, 2 * kDrawingSide, CV_8UC3, colour);
  cv::Mat middle = ground(cv::Rect(kDrawingSide / 2, kDrawingSide / 2, kDrawingSide, kDrawingSide));
  draw_clutter(middle, random, kClutterInClip);
  return ground;
}

void draw_gesture(const fs::path& video, const fs::path& skeleton, std::string_view gesture, Random& random) {
  const cv::Size frame_size(kDrawingSide, kDrawingSide);
  fs::create_directories(video.parent_path());
  cv::VideoWriter writer(fs::absolute(video).string(), cv::CAP_FFMPEG, cv::VideoWriter::fourcc('M', 'J', 'P', 'G'),
                         kFramesPerSecond, frame_size);
  if (!writer.isOpened()) fail("cannot write {}", video.string());

  FigurePlacement figure;
  figure.torso_pixels = draw_from(random, kTorsoPixels);
  const double speed = draw_from(random, kRadiansPerFrame);
  figure.pelvis = random_point(random, kPelvisMargin);
  const cv::Mat ground = clip_ground(random);
  const cv::Point2d drift = random_vector(random, kGroundDrift);

  const cv::Scalar ink(30, 30, 30);
  std::string joints = skeleton_header();
  for (int t = 0; t < kClipFrames; ++t) {
    const Pose pose = gesture_pose(gesture, speed * t);
    joints += skeleton_row(pose, figure, random);

    cv::Mat frame;
    cv::getRectSubPix(ground, frame_size, cv::Point2d(kDrawingSide, kDrawingSide) + t * drift, frame);
    for (const Bone& bone : kBones) {
      cv::line(frame, figure.pixel_of(pose, bone.from), figure.pixel_of(pose, bone.to), ink, kThinStroke,
               cv::LINE_AA);
    }
    writer.write(frame);
  }
  write_file(skeleton, joints);
}

}  // namespace

void draw_shapes(const fs::path& folder, const SyntheticOptions& options) {
  Random random(options.seed);
  for (const PolygonShape& shape : kShapes) {
    for (int i = 0; i < options.per_class; ++i) {
      const std::string id = fmt::format("{0}/{0}-{1:03}", shape.name, i);
      draw_photo(folder / "photos" / (id + ".jpg"), folder / "boxes" / (id + ".xml"), shape, random);
      draw_clip_art(folder / "clipart" / shape.name / fmt::format("art-{:03}.png", i), shape, random);
    }
  }
}

void draw_gestures(const fs::path& folder, const SyntheticOptions& options) {
  Random random(options.seed, 1);
  for (const std::string_view gesture : {"jump", "kick", "squat", "wave"}) {
    for (int i = 0; i < options.per_class; ++i) {
      const int performer = i / 2 + 1;
      const int take = i % 2 + 1;
      const std::string id = fmt::format("{0}/{0}_s{1}_t{2}", gesture, performer, take);
      draw_gesture(folder / "videos" / (id + ".avi"), folder / "skeletons" / (id + ".csv"), gesture, random);
    }
  }
}

}  // namespace lupi
