#include "extract/formats.h"

#include "core/text.h"
#include "extract/geometry/coco.h"

namespace lupi {
namespace {

bool has_joint_columns(const FileHead& head) {
  return head.has_column("[a-z_ ]*(shoulder|wrist|elbow|knee)[a-z_. ]*x|x_?\\d\\d") &&
         head.has_column("[a-z_ ]*(shoulder|wrist|elbow|knee)[a-z_. ]*y|y_?\\d\\d") && !head.has_column("id");
}

std::vector<std::string_view> first_words(const FileHead& head) {
  const auto lines = lines_of(head.bytes);
  return words_of(lines.empty() ? "" : lines[0]);
}

bool starts_with_numbers(const FileHead& head) {
  return std::ranges::all_of(first_words(head), [](auto word) { return to_number(word).has_value(); });
}

}  // namespace

std::vector<Format> mesh_formats() { return {{"mesh", FileType::mesh, ".obj .off .ply .stl .gltf .glb .dae"}}; }

std::vector<Format> skeleton_formats() {
  return {{"NTU RGB+D", FileType::skeleton, ".skeleton"},
          {"OpenPose", FileType::pose_frame, ".json",
           [](const FileHead& head) { return head.bytes.find("\"people\"") != std::string::npos; }},
          {"COCO keypoints", FileType::keypoints, ".json",
           [](const FileHead& head) { return coco_content(head) == CocoContent::keypoints; }},
          {"table of joints", FileType::skeleton, ".csv .tsv .txt", has_joint_columns},
          {"lines of numbers", FileType::skeleton, ".txt", starts_with_numbers}};
}

}  // namespace lupi
