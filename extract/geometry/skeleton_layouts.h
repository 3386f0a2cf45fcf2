#pragma once

#include "extract/geometry/skeleton.h"

namespace lupi {

/// A numbering of joints.
struct JointLayout {
  std::string_view name;
  int joints;
  std::array<int, Joint::kMeasured> positions;  ///< Of each measured joint, in the order of Joint::Name.
};

std::span<const JointLayout> joint_layouts();

/// The joint with a name such as left_wrist, WristLeft or lwrist, and a rank: 0 for the joint itself, 1 for a
/// stand-in such as the hand or the nose.
std::optional<std::pair<Joint::Name, int>> joint_named(std::string_view name);

/// People as a file numbers their joints: each matrix has a row of x, y and z for each joint, NaN where missing.
using NumberedFrames = std::vector<std::vector<Features>>;

/// The named layout; for auto, the one with this many joints under which the bones look most human.
const JointLayout& choose_layout(const NumberedFrames& frames, std::string_view name);

Frames apply_layout(const NumberedFrames& frames, const JointLayout& layout);

}  // namespace lupi
