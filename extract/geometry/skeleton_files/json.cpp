// OpenPose, with a file for each frame, and COCO keypoints, with one file for many stills.

#include <boost/regex.hpp>

#include "extract/geometry/coco.h"
#include "extract/geometry/skeleton_files/readers.h"

namespace lupi {
namespace {

/// From a list of x, y and a confidence for each joint.
Features rated_joints(const Json& list) {
  const std::vector<double> numbers = json_numbers(list);
  const std::vector<float> values(numbers.begin(), numbers.end());
  return joints_from(values, {.count = 3, .coordinates = 2, .rated = true});
}

/// By the names that a category gives its keypoints; without names, by their number.
std::optional<JointLayout> coco_layout(const Json& category, Index joints) {
  Strings names;
  for (const Json& name : json_member(category, "keypoints")) names.push_back(json_text(name));
  const bool numbered =
      std::ranges::all_of(names, [](const std::string& name) { return to_number(name).has_value(); });
  if (!numbered) return layout_of_names(names);

  for (const JointLayout& layout : joint_layouts()) {
    if (layout.joints == joints && layout.source == JointLayout::Source::detector) return layout;
  }
  return std::nullopt;
}

bool is_openpose(const FileHead& head) {
  static const boost::regex nobody(R"("people"\s*:\s*\[\s*\])");
  if (head.bytes.find("\"people\"") == std::string::npos) return false;
  return head.bytes.find("\"pose_keypoints") != std::string::npos || boost::regex_search(head.bytes, nobody);
}

bool is_coco_keypoints(const FileHead& head) { return coco_content(head) == CocoContent::keypoints; }

Recorded refuse_many_stills(const std::vector<fs::path>& /*files*/, const SkeletonOptions& /*options*/) {
  fail("a COCO file holds many items; give it as a source of its own");
}

Recorded read_openpose(const std::vector<fs::path>& files, const SkeletonOptions& /*options*/) {
  Recorded recorded{.image_coordinates = true};
  Index joints = 0;
  for (const fs::path& file : files) {
    const std::string name = file.filename().string();
    const Json json = parse_json(read_text(file), name);
    if (!json_member(json, "people").is_array()) fail("{} is not an OpenPose frame", name);

    auto& people = recorded.frames.emplace_back();
    for (const Json& person : json["people"]) {
      const Json& values =
          json_member(person, person.contains("pose_keypoints_2d") ? "pose_keypoints_2d" : "pose_keypoints");
      if (!values.is_array()) fail("{} is not an OpenPose frame", name);
      if (values.empty()) continue;
      people.push_back(rated_joints(values));
      joints = people.back().rows();
    }
  }
  // Other detectors write this format too, with joints of their own.
  recorded.possible_layouts = [joints](const JointLayout& layout) {
    return layout.joints == joints && layout.source == JointLayout::Source::detector && layout.name != "jhmdb";
  };
  return recorded;
}

}  // namespace

extern SkeletonFormat coco_keypoints_format() {
  return {.format = {.name = "COCO keypoints",
                     .type = FileType::keypoints,
                     .extensions = ".json",
                     .sniff = is_coco_keypoints},
          .read = refuse_many_stills};
}

extern SkeletonFormat openpose_format() {
  return {.format = {.name = "OpenPose", .type = FileType::pose_frame, .extensions = ".json", .sniff = is_openpose},
          .read = read_openpose};
}

std::vector<std::pair<std::string, std::vector<float>>> read_coco_keypoints(const fs::path& path) {
  const CocoFile coco(path);
  std::map<std::string, std::vector<float>> poses;
  std::map<std::pair<const Json*, Index>, std::optional<JointLayout>> layouts;
  for (const Json& annotation : coco.annotations()) {
    const Json& image = coco.image_of(annotation);
    const Features joints = rated_joints(json_member(annotation, "keypoints"));
    if (image.is_null() || !is_seen(joints)) continue;

    const Json& category = coco.category_of(annotation);
    const std::pair key(&category, joints.rows());
    if (!layouts.contains(key)) layouts[key] = coco_layout(category, joints.rows());
    const std::optional<JointLayout>& layout = layouts[key];
    if (!layout) continue;
    if (layout->joints != joints.rows()) {
      fail("{}: a person in {} has {} keypoints, and the category names {}", path.string(), coco.file_name(image),
           joints.rows(), layout->joints);
    }
    const Pose pose = pose_in_layout(joints, *layout);
    if (pose.array().isNaN().all()) continue;
    std::copy_n(pose.data(), pose.size(), std::back_inserter(poses[coco.file_name(image)]));
  }
  if (poses.empty() && !layouts.empty()) {
    fail("{}: the keypoints are not a person's joints; give --media boxes to read the boxes", path.string());
  }
  return {poses.begin(), poses.end()};
}

}  // namespace lupi
