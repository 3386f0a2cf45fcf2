#pragma once

#include <functional>

#include "extract/geometry/skeleton.h"

namespace lupi {

/// A numbering of joints.
struct JointLayout {
  /// What usually gives joints in this order: a device that measures depth, or a network that looks at a picture.
  enum class Source { depth_sensor, detector };

  std::string_view name;
  int joints = 0;
  std::array<int, Joint::kMeasured> positions{};  ///< Of each measured joint, in the order of Joint::Name.
  Source source = Source::detector;
};

std::span<const JointLayout> joint_layouts();

bool is_joint_count(Index count);

/// The layout of joints listed under names such as left_wrist, WristLeft or lwrist; none if no name is known.
std::optional<JointLayout> layout_of_names(const Strings& names);

/// People as a file numbers their joints: each matrix has a row of x, y and z for each joint, NaN where missing.
using NumberedFrames = std::vector<std::vector<Features>>;

/// The numbers that a file gives for each joint.
struct JointValues {
  Index count = 3;
  Index coordinates = 3;  ///< These come first.
  bool rated = false;     ///< The next is a confidence.
};

/// A joint is missing if a coordinate is not finite, if all are a placeholder such as 0 or -1, or if its confidence
/// is zero.
Features joints_from(std::span<const float> values, const JointValues& form);

/// Whether any joint is known.
inline bool is_seen(const Features& joints) { return !joints.array().isNaN().all(); }

struct LayoutFit {
  const JointLayout* layout = nullptr;  ///< Null if none is allowed, or nobody is seen.
  /// How far a bone's length is from a human's, in torsos: about 0.1 in the right layout, and 0.3 in a wrong one.
  double strangeness = std::numeric_limits<double>::max();
};

using LayoutFilter = std::function<bool(const JointLayout&)>;

/// The layout under which the bones look most human, of those allowed; by default, of those with this many joints.
LayoutFit most_human_layout(const NumberedFrames& frames, const LayoutFilter& allowed = {});

Pose pose_in_layout(const Features& joints, const JointLayout& layout);

}  // namespace lupi
