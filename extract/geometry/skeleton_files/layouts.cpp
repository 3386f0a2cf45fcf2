#include "extract/geometry/skeleton_files/layouts.h"

#include "core/error.h"

namespace lupi {
namespace {

constexpr auto kSensor = JointLayout::Source::depth_sensor;
constexpr auto kDetector = JointLayout::Source::detector;

// Head; then left and right: shoulder, elbow, wrist, hip, knee, ankle.
constexpr std::array<JointLayout, 17> kLayouts{{
    {"kinect", 20, {3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18}, kSensor},
    {"utd", 20, {0, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18}, kSensor},
    {"msr", 20, {19, 0, 1, 7, 8, 9, 10, 4, 5, 13, 14, 15, 16}, kSensor},
    {"kinect2", 25, {3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18}, kSensor},
    {"azure", 32, {26, 5, 12, 6, 13, 7, 14, 18, 22, 19, 23, 20, 24}, kSensor},
    {"openpose25", 25, {0, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11}, kDetector},
    {"openpose18", 18, {0, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10}, kDetector},
    {"coco", 17, {0, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, kDetector},
    {"halpe", 26, {0, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, kDetector},
    {"wholebody", 133, {0, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, kDetector},
    {"human36m", 17, {10, 11, 14, 12, 15, 13, 16, 4, 1, 5, 2, 6, 3}, kSensor},
    {"human36m32", 32, {15, 17, 25, 18, 26, 19, 27, 6, 1, 7, 2, 8, 3}, kSensor},
    {"smpl", 24, {15, 16, 17, 18, 19, 20, 21, 1, 2, 4, 5, 7, 8}, kSensor},
    {"mediapipe", 33, {0, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28}, kDetector},
    {"mpii", 16, {9, 13, 12, 14, 11, 15, 10, 3, 2, 4, 1, 5, 0}, kDetector},
    {"jhmdb", 15, {2, 4, 3, 8, 7, 12, 11, 6, 5, 10, 9, 14, 13}, kDetector},
    {"openpose15", 15, {0, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10}, kDetector},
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

/// The joint with a name such as left_wrist, WristLeft or pose_lwrist, and a rank: 0 for the joint itself, 1 for a
/// stand-in such as the hand or the nose.
std::optional<std::pair<Joint::Name, int>> joint_named(std::string_view name) {
  std::string key = name_key(name);
  std::erase(key, '.');
  for (const std::string_view prefix : {"pose", "body", "landmark", "keypoint", "joint"}) {
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
  }

  if (key == "head" || key == "nose") return std::pair(Joint::head, key == "head" ? 0 : 1);
  for (const auto& [word, left, rank] : kSidedWords) {
    if (key.find(word) == std::string::npos) continue;
    for (const std::string_view side : {"left", "l", "right", "r"}) {
      if (key == fmt::format("{}{}", side, word) || key == fmt::format("{}{}", word, side)) {
        return std::pair(static_cast<Joint::Name>(left + (side[0] == 'r' ? 1 : 0)), rank);
      }
    }
  }
  return std::nullopt;
}

/// The mean distance of the bones' lengths from a human's proportions, over some people spread through the clip.
double strangeness(const std::vector<const Features*>& people, const JointLayout& layout) {
  constexpr std::size_t kMostSamples = 128;
  // Between what a right and a wrong layout give, so that a layout cannot win by finding few bones.
  constexpr double kUnseenBone = 0.25;
  double total = 0;
  double count = 0;
  for (std::size_t i = 0; i < people.size(); i += 1 + people.size() / kMostSamples) {
    const Pose pose = pose_in_layout(*people[i], layout);
    const float size = body_size({pose});
    for (const Bone& bone : kBones) {
      const float gap = std::abs((pose.row(bone.from) - pose.row(bone.to)).norm() / size - bone.length);
      total += std::isfinite(gap) ? gap : kUnseenBone;
      ++count;
    }
  }
  return total / count;
}

}  // namespace

std::span<const JointLayout> joint_layouts() { return kLayouts; }

bool is_joint_count(Index count) { return std::ranges::count(kLayouts, count, &JointLayout::joints) > 0; }

std::optional<JointLayout> layout_of_names(const Strings& names) {
  JointLayout layout{.name = "named", .joints = static_cast<int>(names.size())};
  layout.positions.fill(-1);
  for (int i = 0; i < layout.joints; ++i) {
    const auto named = joint_named(names[i]);
    if (named && (named->second == 0 || layout.positions[named->first] < 0)) layout.positions[named->first] = i;
  }
  return std::ranges::max(layout.positions) >= 0 ? std::optional(layout) : std::nullopt;
}

LayoutFit most_human_layout(const NumberedFrames& frames, const LayoutFilter& allowed) {
  std::vector<const Features*> people;
  for (const auto& frame : frames) {
    for (const Features& joints : frame) {
      if (is_seen(joints)) people.push_back(&joints);
    }
  }
  if (people.empty()) return {};

  LayoutFit best;
  for (const JointLayout& layout : kLayouts) {
    if (allowed ? !allowed(layout) : layout.joints != people[0]->rows()) continue;
    const double score = strangeness(people, layout);
    if (best.layout == nullptr || score < best.strangeness) best = {.layout = &layout, .strangeness = score};
  }
  return best;
}

Pose pose_in_layout(const Features& joints, const JointLayout& layout) {
  Pose pose = unknown_pose();
  for (int joint = 0; joint < Joint::kMeasured; ++joint) {
    const int position = layout.positions[joint];
    if (position >= 0 && position < joints.rows()) pose.row(joint) = joints.row(position);
  }
  derive_joints(pose);
  return pose;
}

Features joints_from(std::span<const float> values, const JointValues& form) {
  Features joints = Features::Zero(std::ssize(values) / form.count, 3);
  for (Index j = 0; j < joints.rows(); ++j) {
    const std::span<const float> own = values.subspan(j * form.count, form.count);
    std::copy_n(own.begin(), form.coordinates, &joints(j, 0));

    const float x = joints(j, 0);
    const float z = joints(j, 2);
    constexpr float kFarPlaceholder = -999;
    const bool placeholder = (x == 0 || x == -1 || x <= kFarPlaceholder) && joints(j, 1) == x && (z == x || z == 0);
    if (placeholder || !joints.row(j).allFinite() || (form.rated && own[form.coordinates] <= 0)) {
      joints.row(j).setConstant(kUnknownCoordinate);
    }
  }
  return joints;
}

}  // namespace lupi
