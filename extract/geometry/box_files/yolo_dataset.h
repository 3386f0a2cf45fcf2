#pragma once

#include <map>
#include <memory>
#include <optional>

#include "core/files.h"

namespace lupi {

/// What the files around YOLO labels say about them.
struct YoloDataset {
  std::map<std::string, std::string> class_names{};  ///< By class number, as text.
  /// How many numbers follow a box as its keypoints: the product of kpt_shape, or 0 where a YAML file has none.
  /// Unknown without such a file.
  std::optional<std::size_t> keypoint_values{};
};

/// From the nearest YAML file with `names` or `kpt_shape`, and the nearest list of names, such as classes.txt, in
/// this folder or the few above it. Each folder is read once in a process.
std::shared_ptr<const YoloDataset> yolo_dataset_around(const fs::path& folder);

YoloDataset parse_yolo_yaml(std::string_view text);

}  // namespace lupi
