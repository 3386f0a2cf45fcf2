#include "extract/formats.h"

#include "core/text.h"

namespace lupi {
namespace {

bool file_mentions(const FileHead& head, std::string_view text) {
  return read_file(head.path).find(text) != std::string::npos;
}

bool has_box_columns(const FileHead& head) {
  return (head.has_column("x_?min|left") && head.has_column("y_?min|top")) ||
         (head.has_column("x1") && head.has_column("y2") && !head.has_column("x3")) ||
         (head.has_column("x") && head.has_column("y") && head.has_column("w|width") &&
          head.has_column("h|height"));
}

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

bool is_yolo(const FileHead& head) {
  const auto words = first_words(head);
  if (words.empty()) return true;  // The file of an image without objects.
  return words.size() >= 5 && starts_with_numbers(head) && words[0].find('.') == std::string_view::npos &&
         std::all_of(words.begin() + 1, words.end(),
                     [](auto word) { return std::abs(to_number(word).value_or(0) - 0.5) < 0.6; });
}

}  // namespace

std::vector<Format> mesh_formats() { return {{"mesh", FileType::mesh, ".obj .off .ply .stl .gltf .glb .dae"}}; }

std::vector<Format> box_formats() {
  return {{"Pascal VOC", FileType::boxes, ".xml"},
          {"COCO boxes", FileType::boxes, ".json",
           [](const FileHead& head) {
             return file_mentions(head, "\"annotations\"") && !file_mentions(head, "\"keypoints\"");
           }},
          {"table of boxes", FileType::boxes, ".csv .tsv .txt", has_box_columns},
          {"YOLO", FileType::boxes, ".txt", is_yolo}};
}

std::vector<Format> skeleton_formats() {
  return {{"NTU RGB+D", FileType::skeleton, ".skeleton"},
          {"OpenPose", FileType::pose_frame, ".json",
           [](const FileHead& head) { return head.bytes.find("\"people\"") != std::string::npos; }},
          {"COCO keypoints", FileType::keypoints, ".json",
           [](const FileHead& head) { return file_mentions(head, "\"annotations\""); }},
          {"table of joints", FileType::skeleton, ".csv .tsv .txt", has_joint_columns},
          {"lines of numbers", FileType::skeleton, ".txt", starts_with_numbers}};
}

}  // namespace lupi
