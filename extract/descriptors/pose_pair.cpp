// The limb angles and contacts of two people in a still, the left one first, after Antol, Zitnick and Parikh 2014.
// A clip gives its middle frame. Only x and y are used.

#include <numbers>

#include "extract/descriptors/skeleton_extractor.h"

namespace lupi {
namespace {

using JointPoint = Eigen::RowVector3f;
using PosePair = std::array<Pose, 2>;

constexpr int kAngleBins = 12;

/// The joints with which one person touches another, or themselves.
constexpr std::array kTouchingJoints{Joint::left_wrist, Joint::right_wrist, Joint::left_elbow, Joint::right_elbow,
                                     Joint::left_knee,  Joint::right_knee,  Joint::left_ankle, Joint::right_ankle};

/// The torso has no joints to be touched at, so it gets points at these fractions of the way from pelvis to neck.
constexpr std::array kTorsoPoints{0.25F, 0.5F, 0.75F};

/// The distance between the two people is measured at these scales, in half bodies.
constexpr std::array kSeparationScales{1.0F, 2.0F, 4.0F};

/// exp(-distance^2), or 0 if the distance is unknown.
float gaussian_or_zero(float distance) { return std::isnan(distance) ? 0 : std::exp(-distance * distance); }

/// A soft histogram of one angle; all zeros if the angle is unknown.
void append_angle(std::vector<float>& values, float angle) {
  constexpr float kFullTurn = 2 * std::numbers::pi_v<float>;
  for (int bin = 0; bin < kAngleBins; ++bin) {
    const float bins_apart =
        std::remainder(angle / kFullTurn * kAngleBins - static_cast<float>(bin), float{kAngleBins});
    values.push_back(gaussian_or_zero(bins_apart));
  }
}

float direction(const JointPoint& from, const JointPoint& to) {
  return std::atan2(to.y() - from.y(), to.x() - from.x());
}

float closeness(const JointPoint& from, const JointPoint& to, float scale) {
  return gaussian_or_zero((from - to).head<2>().norm() / scale);
}

/// Each bone's angle to the bone that it hangs from. The hips hang from the spine, and the spine's angle is
/// absolute.
void append_limb_angles(std::vector<float>& values, const Pose& pose) {
  const auto direction_of = [&](const Bone& bone) { return direction(pose.row(bone.from), pose.row(bone.to)); };
  const Bone& spine = kBones[0];

  append_angle(values, direction_of(spine));
  for (const Bone& bone : std::span(kBones).subspan(1)) {
    const auto* const parent = std::ranges::find(kBones, bone.from, &Bone::to);
    append_angle(values, direction_of(bone) - direction_of(parent != kBones.end() ? *parent : spine));
  }
}

/// How close one joint of `pose` is to every other joint, and to the torso, of both people.
void append_contacts(std::vector<float>& values, const Pose& pose, Joint::Name touching, const PosePair& both,
                     float scale) {
  for (const Pose& other : both) {
    for (Index joint = 0; joint < other.rows(); ++joint) {
      const bool is_itself = &other == &pose && joint == touching;
      if (!is_itself) values.push_back(closeness(pose.row(touching), other.row(joint), scale));
    }
    for (const float along : kTorsoPoints) {
      const JointPoint torso = along * other.row(Joint::neck) + (1 - along) * other.row(Joint::pelvis);
      values.push_back(closeness(pose.row(touching), torso, scale));
    }
  }
}

std::vector<float> pose_pair(const std::vector<Track>& people) {
  PosePair poses{unknown_pose(), unknown_pose()};
  float half_body = 0;  // From the head to the centroid, averaged over the people.
  const std::size_t count = std::min(poses.size(), people.size());
  for (std::size_t i = 0; i < count; ++i) {
    poses[i] = people[i][people[i].size() / 2];
    const float length = (poses[i].row(Joint::head) - centroid(poses[i])).head<2>().norm();
    half_body += (length > 0 ? length : body_size(people[i])) / static_cast<float>(count);
  }
  if (centroid(poses[1]).x() < centroid(poses[0]).x()) std::swap(poses[0], poses[1]);

  std::vector<float> values;
  for (const Pose& pose : poses) {
    append_limb_angles(values, pose);
    for (const Joint::Name joint : kTouchingJoints) append_contacts(values, pose, joint, poses, half_body / 2);
  }

  const JointPoint left = centroid(poses[0]);
  const JointPoint right = centroid(poses[1]);
  append_angle(values, direction(left, right));
  for (const float scale : kSeparationScales) values.push_back(closeness(left, right, scale * half_body));
  return values;
}

std::unique_ptr<Extractor> make_pose_pair(const RecipePart& part, const ExtractorContext& /*context*/) {
  return make_skeleton_extractor(part, FeatureKind::coordinates, pose_pair);
}

}  // namespace

extern ExtractorType pose_pair_type() {
  return {.name = "pose-pair",
          .help = "Limb angles and contacts of two people in a still",
          .version = 2,
          .reads = {InputKind::skeleton},
          .options = declared_options<SkeletonOptions>(),
          .make = make_pose_pair};
}

}  // namespace lupi
