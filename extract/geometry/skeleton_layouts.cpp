#include "extract/geometry/skeleton_layouts.h"

#include "core/error.h"

namespace lupi {
namespace {

// Head; then left and right: shoulder, elbow, wrist, hip, knee, ankle.
constexpr std::array<JointLayout, 11> kLayouts{{
    {"kinect", 20, {3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18}},
    {"utd", 20, {0, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18}},
    {"msr", 20, {19, 0, 1, 7, 8, 9, 10, 4, 5, 13, 14, 15, 16}},
    {"kinect2", 25, {3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18}},
    {"openpose25", 25, {0, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11}},
    {"openpose18", 18, {0, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10}},
    {"coco", 17, {0, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
    {"human36m", 17, {10, 11, 14, 12, 15, 13, 16, 4, 1, 5, 2, 6, 3}},
    {"mediapipe", 33, {0, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28}},
    {"jhmdb", 15, {2, 4, 3, 8, 7, 12, 11, 6, 5, 10, 9, 14, 13}},
    {"openpose15", 15, {0, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10}},
}};

struct JointWord {
  std::string_view word;
  Joint::Name left;  ///< The right one follows it.
  int rank;
};

constexpr std::array<JointWord, 8> kSidedWords{{{"shoulder", Joint::left_shoulder, 0},
                                                {"elbow", Joint::left_elbow, 0},
                                                {"wrist", Joint::left_wrist, 0},
                                                {"hand", Joint::left_wrist, 1},
                                                {"hip", Joint::left_hip, 0},
                                                {"knee", Joint::left_knee, 0},
                                                {"ankle", Joint::left_ankle, 0},
                                                {"foot", Joint::left_ankle, 1}}};

/// The mean distance of the bones' lengths from a human's proportions.
double strangeness(const Frames& frames) {
  double total = 0;
  double count = 0;
  for (const auto& people : frames) {
    for (const Pose& pose : people) {
      const float size = body_size({pose});
      for (const Bone& bone : kBones) {
        const float gap = std::abs((pose.row(bone.from) - pose.row(bone.to)).norm() / size - bone.length);
        if (!std::isfinite(gap)) continue;
        total += gap;
        ++count;
      }
    }
  }
  return count > 0 ? total / count : std::numeric_limits<double>::max();
}

}  // namespace

std::span<const JointLayout> joint_layouts() { return kLayouts; }

std::optional<std::pair<Joint::Name, int>> joint_named(std::string_view name) {
  const std::string key = name_key(name);
  if (key == "head" || key == "nose") return std::pair(Joint::head, key == "head" ? 0 : 1);
  for (const auto& [word, left, rank] : kSidedWords) {
    for (const std::string_view side : {"left", "l", "right", "r"}) {
      if (key == fmt::format("{}{}", side, word) || key == fmt::format("{}{}", word, side)) {
        return std::pair(static_cast<Joint::Name>(left + (side[0] == 'r' ? 1 : 0)), rank);
      }
    }
  }
  return std::nullopt;
}

const JointLayout& choose_layout(const NumberedFrames& frames, std::string_view name) {
  if (name != "auto") return find_named(kLayouts, name, "joint layout");
  const auto peopled = std::ranges::find_if(frames, [](const auto& people) { return !people.empty(); });
  if (peopled == frames.end()) fail("no person in any frame");
  const Index joints = peopled->front().rows();
  const JointLayout* best = nullptr;
  double least = 0;
  for (const JointLayout& layout : kLayouts) {
    if (layout.joints != joints) continue;
    const double score = strangeness(apply_layout(frames, layout));
    if (best == nullptr || score < least) std::tie(best, least) = std::pair(&layout, score);
  }
  if (best == nullptr)
    fail("no known layout has {} joints; save them as CSV with columns such as left_wrist_x", joints);
  return *best;
}

Frames apply_layout(const NumberedFrames& frames, const JointLayout& layout) {
  Frames result(frames.size());
  for (std::size_t t = 0; t < frames.size(); ++t) {
    for (const Features& joints : frames[t]) {
      if (joints.rows() != layout.joints) {
        fail("frame {} has {} joints, and the layout {} has {}", t + 1, joints.rows(), layout.name, layout.joints);
      }
      Pose& pose = result[t].emplace_back(unknown_pose());
      for (int joint = 0; joint < Joint::kMeasured; ++joint) {
        if (layout.positions[joint] >= 0) pose.row(joint) = joints.row(layout.positions[joint]);
      }
      derive_joints(pose);
    }
  }
  return result;
}

}  // namespace lupi
