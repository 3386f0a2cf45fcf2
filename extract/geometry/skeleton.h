#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/matrix.h"
#include "core/option_table.h"
#include "extract/input.h"

namespace lupi {

/// The joints that every format has, so that features compare across formats. The neck and the pelvis are always
/// the midpoints of the shoulders and of the hips.
struct Joint {
  enum Name : int {
    head,
    left_shoulder,
    right_shoulder,
    left_elbow,
    right_elbow,
    left_wrist,
    right_wrist,
    left_hip,
    right_hip,
    left_knee,
    right_knee,
    left_ankle,
    right_ankle,
    neck,
    pelvis,
    count,
  };
  static constexpr int kMeasured = neck;
};

struct Bone {
  Joint::Name from;
  Joint::Name to;
  float length;  ///< Of a typical adult, in torsos.
};

inline constexpr std::array<Bone, 14> kBones{{
    {Joint::pelvis, Joint::neck, 1.0F},
    {Joint::neck, Joint::head, 0.5F},
    {Joint::neck, Joint::left_shoulder, 0.36F},
    {Joint::neck, Joint::right_shoulder, 0.36F},
    {Joint::left_shoulder, Joint::left_elbow, 0.56F},
    {Joint::right_shoulder, Joint::right_elbow, 0.56F},
    {Joint::left_elbow, Joint::left_wrist, 0.52F},
    {Joint::right_elbow, Joint::right_wrist, 0.52F},
    {Joint::pelvis, Joint::left_hip, 0.2F},
    {Joint::pelvis, Joint::right_hip, 0.2F},
    {Joint::left_hip, Joint::left_knee, 0.9F},
    {Joint::right_hip, Joint::right_knee, 0.9F},
    {Joint::left_knee, Joint::left_ankle, 0.82F},
    {Joint::right_knee, Joint::right_ankle, 0.82F},
}};

/// x, y and z of each joint, with y up; NaN where a joint is missing, and z = 0 in 2D.
using Pose = Eigen::Matrix<float, Joint::count, 3, Eigen::RowMajor>;
/// The people seen in each frame, in any order.
using Frames = std::vector<std::vector<Pose>>;
/// One person, frame by frame.
using Track = std::vector<Pose>;

inline constexpr std::size_t kMostPeople = 32;  ///< In one frame.
inline constexpr float kUnknownCoordinate = std::numeric_limits<float>::quiet_NaN();

inline Pose unknown_pose() { return Pose::Constant(kUnknownCoordinate); }

/// Sets the neck and the pelvis from the measured joints.
void derive_joints(Pose& pose);

/// The mean of the joints that are known.
Eigen::RowVector3f centroid(const Pose& pose);

/// A joint, or the centroid where that joint is missing.
Eigen::RowVector3f anchor(const Pose& pose, Joint::Name joint);

/// The torso length that the visible bones imply; the median over the frames. 0 if no joints are apart.
float body_size(const Track& track);

/// Follows people from frame to frame, and fills gaps in each joint by interpolation. The most prominent person, by
/// size and by joints seen, comes first. Throws if there is nobody.
std::vector<Track> track_people(const Frames& frames);

/// What a skeleton file may leave unsaid.
struct SkeletonOptions {
  enum class YDirection { automatic, up, down };
  enum class FirstAxis { automatic, frames, people, coordinates };

  std::string layout = "auto";  ///< The name of a JointLayout.
  std::string axes = "auto";    ///< A letter for each of a joint's coordinates, such as yx or xzy.
  YDirection y = YDirection::automatic;
  FirstAxis first = FirstAxis::automatic;

  void declare(OptionTable& table);
};

/// The poses of an input, with y up, cut to its interval.
Frames read_skeleton(const Input& input, const SkeletonOptions& options);

/// Each image of a COCO keypoints file that shows somebody: its file name, and its people as Input::poses.
std::vector<std::pair<std::string, std::vector<float>>> read_coco_keypoints(const fs::path& path);

}  // namespace lupi
