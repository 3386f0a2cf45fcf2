#pragma once

#include <map>

#include "extract/geometry/skeleton_files/layouts.h"

namespace lupi {

/// What a heading such as left_wrist_x, LeftWrist.X, x_15 or landmark_15_score stands for.
struct JointHeading {
  std::string joint;
  std::size_t value = 0;  ///< 0, 1 and 2 for x, y and z; 3 for the confidence.
};

std::optional<JointHeading> parse_joint_heading(std::string_view heading);

/// Which of a table's joints are the body's, and where each belongs.
struct JointPlaces {
  std::map<std::string, Index> rows{};  ///< By name: the joint's row in a person's matrix.
  Index count = 0;                      ///< Of those rows.
  std::optional<JointLayout> layout{};  ///< None where the joints are numbered.
};

/// From distinct names, or numbers after a prefix. Hands and faces are passed over. Throws if there is no body, or
/// more than one.
JointPlaces place_joints(const Strings& names);

}  // namespace lupi
