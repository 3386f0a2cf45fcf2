#pragma once

#include <map>

#include "pipeline/data/source.h"

namespace lupi {

/// What the folders above a file say of it.
struct Place {
  Part part = Part::none;
  std::string label{};         ///< Its class folder; empty if it has none.
  std::string inner_folder{};  ///< The folders below its class's, such as an object's or an album's.
  bool beside_split = false;   ///< In a folder beside the split or the classes that belongs to neither.
};

/// Reads a tree's folders as a split, classes and folders within classes. The split may lie above the classes or
/// below them. A folder that only wraps a part's files, such as `images`, is no class.
class FolderLayout {
 public:
  /// From the relative paths of the items.
  explicit FolderLayout(const Strings& paths);

  /// For one of those paths.
  const Place& place_of(std::string_view path) const;

  /// The names of the split's folders; none if there is no split.
  const Strings& split_folders() const { return split_folders_; }

  /// Why the class folders may be no classes, and what to do if so; empty if nothing speaks against them.
  const std::string& doubt() const { return doubt_; }

 private:
  std::map<std::string, Place, std::less<>> places_;
  Strings split_folders_;
  std::string doubt_;
};

/// Whether a folder has one of the usual names for that of a data set's pictures.
bool names_pictures(std::string_view folder);

/// Whether a folder of this name says what kind of file it holds, as `images` and `labels` do.
bool names_kind_of_file(std::string_view folder);

}  // namespace lupi
