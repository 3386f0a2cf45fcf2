// The skeleton formats, and how what they record becomes upright poses.

#include "extract/geometry/skeleton_files/readers.h"
#include "extract/registry.h"

namespace lupi {

/// The last format with an extension is the one that reads, or refuses, a file that no sniffer claims.
const std::vector<SkeletonFormat>& readable_skeleton_formats() {
  static const std::vector<SkeletonFormat> all{
      LUPI_ENTRY(SkeletonFormat, ntu_format),          LUPI_ENTRY(SkeletonFormat, coco_keypoints_format),
      LUPI_ENTRY(SkeletonFormat, openpose_format),     LUPI_ENTRY(SkeletonFormat, joint_array_format),
      LUPI_ENTRY(SkeletonFormat, number_lines_format), LUPI_ENTRY(SkeletonFormat, deeplabcut_format),
      LUPI_ENTRY(SkeletonFormat, joint_table_format),
  };
  return all;
}

namespace {

Recorded read_recorded(const std::vector<fs::path>& files, const SkeletonOptions& options) {
  FileHead head = FileHead::read(files[0]);
  if (trim(head.bytes).empty()) fail("the file is empty");
  if (file_type_by_name(files[0].native()) == FileType::unknown) head.extension = ".csv";
  // The last format gets what is left anyway, and its sniffer would parse each table a second time.
  std::vector<SkeletonFormat> family = readable_skeleton_formats();
  family.back().format.sniff = nullptr;
  SkeletonReader* const read = reader_for(family, head);
  if (read == nullptr) fail("skeletons are not read from {} files", head.extension);
  return read(files, options);
}

JointLayout layout_for(const Recorded& recorded, const std::string& name) {
  if (recorded.layout) return *recorded.layout;
  if (name != "auto") return find_named(joint_layouts(), name, "joint layout");

  Index joints = 0;
  for (const auto& people : recorded.frames) {
    if (std::ranges::any_of(people, is_seen)) joints = people[0].rows();
  }
  if (joints == 0) fail("no person in any frame");
  const LayoutFilter large_enough = [&](const JointLayout& layout) { return layout.joints >= joints; };
  LayoutFit fit =
      most_human_layout(recorded.frames, recorded.some_joints_left_out ? large_enough : recorded.possible_layouts);
  if (fit.layout == nullptr) fit = most_human_layout(recorded.frames);
  if (fit.layout == nullptr)
    fail("no known layout has {} joints; save them as CSV with columns such as left_wrist_x", joints);
  return *fit.layout;
}

Frames poses_in_layout(const Recorded& recorded, const JointLayout& layout) {
  Frames frames(recorded.frames.size());
  for (std::size_t t = 0; t < frames.size(); ++t) {
    for (const Features& joints : recorded.frames[t]) {
      if (recorded.some_joints_left_out ? joints.rows() > layout.joints : joints.rows() != layout.joints) {
        fail("frame {} has {} joints, and the layout {} has {}", t + 1, joints.rows(), layout.name, layout.joints);
      }
      frames[t].push_back(pose_in_layout(joints, layout));
    }
  }
  return frames;
}

/// For each pose, the way from the pelvis to the head, as far as it is known.
std::vector<Eigen::RowVector3f> spines_of(const Frames& frames) {
  std::vector<Eigen::RowVector3f> spines;
  for (const auto& people : frames) {
    for (const Pose& pose : people) {
      Eigen::RowVector3f spine = Eigen::RowVector3f::Zero();
      for (const Bone& bone : {kBones[0], kBones[1]}) {
        const Eigen::RowVector3f step = pose.row(bone.to) - pose.row(bone.from);
        if (!step.hasNaN()) spine += step;
      }
      if (!spine.isZero(0)) spines.push_back(spine);
    }
  }
  return spines;
}

/// Refuses people who lie throughout in just the way that they would if the axes were in another usual order.
void check_axes(const Frames& frames, const Recorded& recorded, const JointLayout& layout) {
  constexpr double kThroughout = 0.8;  // Of the poses. Somebody who falls or gets up is upright for longer.
  const std::vector<Eigen::RowVector3f> spines = spines_of(frames);
  const auto throughout = [&](const auto& test) {
    return static_cast<double>(std::ranges::count_if(spines, test)) >
           kThroughout * static_cast<double>(spines.size());
  };

  // Rows count from the top, so with y first a standing person's head is towards the left.
  const bool from_detector = recorded.unnamed_axes && layout.source == JointLayout::Source::detector;
  if (from_detector && throughout([](const auto& spine) { return -spine.x() > std::abs(spine.y()); })) {
    fail(
        "the person lies down, or y comes before x, as in MoveNet; give the extractor axes=xy or axes=yx, or add a "
        "header with columns such as nose_x");
  }
  // MediaPipe's depths are guesses, and often longer than the body.
  constexpr float kSteep = 3;
  const auto along_z = [](const Eigen::RowVector3f& spine) { return spine.z() > kSteep * spine.head<2>().norm(); };
  if (layout.name != "mediapipe" && throughout(along_z)) {
    fail("the person lies down, or z points up; give the extractor axes=xyz, or axes=xzy if z is up");
  }
}

bool heads_are_below_hips(const Frames& frames) {
  double rise = 0;
  for (const Eigen::RowVector3f& spine : spines_of(frames)) rise += spine.y();
  return rise < 0;
}

/// Replaces each joint by its product with a matrix.
void transform_poses(Frames& frames, const Eigen::Matrix3f& matrix) {
  for (auto& people : frames) {
    for (Pose& pose : people) pose = (pose * matrix).eval();
  }
}

void reorder_axes(Frames& frames, const std::string& axes) {
  if (axes == "auto") return;
  Eigen::Matrix3f matrix = Eigen::Matrix3f::Zero();
  for (Index i = 0; i < std::ssize(axes); ++i) matrix(i, axes[i] - 'x') = 1;
  if (axes == "xzy") matrix(1, 2) = -1;  // A turn, and not a mirror image.
  transform_poses(frames, matrix);
}

void cut_to_interval(Frames& frames, const Interval& interval) {
  if (interval.seconds) fail("a skeleton has no frame rate; give start and end as frame numbers");
  const auto count = static_cast<double>(frames.size());
  if (interval.end > 0) frames.resize(static_cast<std::size_t>(std::min(interval.end, count)));
  const double skipped = std::clamp(interval.start - 1, 0.0, static_cast<double>(frames.size()));
  frames.erase(frames.begin(), frames.begin() + static_cast<Index>(skipped));
}

}  // namespace

std::vector<Format> skeleton_formats() { return without_readers(readable_skeleton_formats()); }

void SkeletonOptions::declare(OptionTable& table) {
  Strings layouts{"auto"};
  for (const JointLayout& known : joint_layouts()) layouts.emplace_back(known.name);

  table.choice(layout, "layout", layouts,
               "How unnamed joints are numbered; auto goes by their count and by bone lengths");
  table.choice(axes, "axes", {"auto", "xy", "yx", "xyz", "yxz", "xzy"},
               "The order of a joint's coordinates, with y vertical; after two, a third value is a confidence");
  table.choice(y, "y", {"auto", "up", "down"},
               "Where y points; auto goes by the format, else keeps heads above hips");
  table.choice(first, "first", {"auto", "frames", "people", "coordinates"},
               "The first axis of an array with four; auto goes by how the poses change");
}

Frames read_skeleton(const Input& input, const SkeletonOptions& options) {
  using YDirection = SkeletonOptions::YDirection;
  const bool y_is_stated = options.y != YDirection::automatic;

  Frames frames;
  bool image_coordinates = true;
  if (input.files.empty() || !input.poses.empty()) {
    frames.emplace_back();
    for (std::size_t at = 0; at < input.poses.size(); at += Pose::SizeAtCompileTime)
      frames[0].emplace_back(&input.poses[at]);
  } else {
    const Recorded recorded = read_recorded(input.files, options);
    const JointLayout layout = layout_for(recorded, options.layout);
    frames = poses_in_layout(recorded, layout);
    image_coordinates = recorded.image_coordinates;
    // Whoever states where y points has said that people may lie.
    if (options.axes == "auto" && !y_is_stated) check_axes(frames, recorded, layout);
  }

  reorder_axes(frames, options.axes);
  const bool y_down =
      y_is_stated ? options.y == YDirection::down : image_coordinates || heads_are_below_hips(frames);
  if (y_down) transform_poses(frames, Eigen::Vector3f(1, -1, 1).asDiagonal());
  cut_to_interval(frames, input.interval);
  return frames;
}

}  // namespace lupi
