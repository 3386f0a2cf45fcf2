#include "extract/geometry/skeleton_files/joint_names.h"

#include <boost/regex.hpp>

#include "core/error.h"

namespace lupi {
namespace {

constexpr std::size_t kJointsOfTwoArms = 6;

/// The names of joints by their numbers, for each prefix that the numbers have.
using NumberedSets = std::map<std::string, std::map<Index, std::string>>;

NumberedSets numbered_bodies(const Strings& names) {
  static const boost::regex numbered(R"((.*?)[ _.:-]*(\d{1,3}))");
  NumberedSets sets;
  for (const std::string& name : names) {
    boost::smatch match;
    if (boost::regex_match(name, match, numbered)) sets[match.str(1)][std::stoi(match.str(2))] = name;
  }

  const auto erase_with = [&](std::string_view word) {
    std::erase_if(sets, [&](const auto& set) { return set.first.find(word) != std::string::npos; });
  };
  erase_with("hand");
  erase_with("face");
  std::erase_if(sets, [](const auto& set) { return set.second.size() < kJointsOfTwoArms; });
  // MediaPipe gives the body twice: in the picture, and in metres.
  if (sets.size() > 1) erase_with("world");
  if (sets.size() > 1 && sets.contains("pose")) return {*sets.find("pose")};
  return sets;
}

}  // namespace

std::optional<JointHeading> parse_joint_heading(std::string_view heading) {
  constexpr std::size_t kLongest = 100;
  constexpr std::string_view kValues = "x|y|z|visibility|confidence|conf|score|likelihood";
  static const boost::regex suffixed(fmt::format("(.+?)[ _.:-]*({})", kValues));
  static const boost::regex prefixed(fmt::format(R"(({}|v|c)(?:[ _.:-]+(.+)|(\d+)))", kValues));
  const auto value_named = [](const std::string& name) {
    return std::min<std::size_t>(std::string_view("xyz").find(name), 3);
  };

  const std::string name = lower(heading.substr(0, kLongest));
  boost::smatch match;
  if (boost::regex_match(name, match, prefixed)) {
    return JointHeading{.joint = match.str(2) + match.str(3), .value = value_named(match.str(1))};
  }
  if (!boost::regex_match(name, match, suffixed)) return std::nullopt;
  return JointHeading{.joint = match.str(1), .value = value_named(match.str(2))};
}

JointPlaces place_joints(const Strings& names) {
  constexpr std::size_t kMostJoints = 2000;
  if (names.size() > kMostJoints) fail("more than the limit of {} joints", kMostJoints);
  JointPlaces places{.layout = layout_of_names(names)};
  if (places.layout) {
    for (int& position : places.layout->positions) {
      if (position < 0) continue;
      const int row = static_cast<int>(places.rows.size());
      places.rows[names[position]] = row;
      position = row;
    }
    places.count = std::ssize(places.rows);
    places.layout->joints = static_cast<int>(places.count);
    return places;
  }

  const NumberedSets sets = numbered_bodies(names);
  if (sets.empty()) fail("no columns for a body's joints, such as left_wrist_x or x_15");
  if (sets.size() > 1) {
    fail("the joints '{}' and '{}' may each be a body; keep one set, or give each person a row and a person column",
         sets.begin()->second.begin()->second, sets.rbegin()->second.begin()->second);
  }
  const std::map<Index, std::string>& body = sets.begin()->second;
  const Index last = body.rbegin()->first;
  const Index first = !body.contains(0) && last == std::ssize(body) && is_joint_count(last) ? 1 : 0;
  for (const auto& [number, name] : body) places.rows[name] = number - first;
  places.count = last + 1 - first;
  if (places.count > std::ranges::max(joint_layouts(), {}, &JointLayout::joints).joints) {
    fail("no known layout has {} joints; keep only the body's, or name them like left_wrist_x", places.count);
  }
  return places;
}

}  // namespace lupi
