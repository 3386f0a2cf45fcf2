#pragma once

#include "pipeline/data/tree_files.h"

namespace lupi {

/// What the files beside a tree's items say of them.
struct FileLabels {
  /// For each item, with several classes joined by semicolons. Empty if no file gives any.
  Strings labels{};
  std::string first_file{};  ///< That gave one.
};

/// From the lists that exports have: Hugging Face's metadata.csv and metadata.jsonl, Roboflow's _classes.csv, and
/// labels.csv.
FileLabels labels_from_lists(const std::vector<Item>& items, const TreeFiles& files);

/// From the boxes on each picture, in files among the pictures or in the folder that mirrors theirs.
FileLabels labels_from_boxes(const std::vector<Item>& items, TreeFiles& files);

/// The names of mirrored folders.
Strings picture_folder_names();
Strings label_folder_names();

/// The path of the picture that a box file is about, given its name there; an empty name means the file's own.
std::string picture_named_by(const std::string& box_file, const std::string& name);

}  // namespace lupi
