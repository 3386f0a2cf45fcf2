#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "core/files.h"
#include "core/text.h"

namespace lupi {

/// Finds the files that a manifest lists, as a Mac or Windows would: in either Unicode form, and in any case.
class ListedPaths {
 public:
  explicit ListedPaths(fs::path manifest) : manifest_(std::move(manifest)) {}

  /// Beside the manifest; none if there is no such file.
  std::optional<fs::path> find(const std::string& listed);

  /// Many lists give only names, with or without their extension, of files that lie in a folder beside the list.
  /// This makes `find` look in the folder that has these. If several have, the one named like the list is meant.
  void choose_folder_of(const Strings& listed);

 private:
  /// A folder's entries by their names, and its pictures and videos by their names without the extension too.
  using Listing = std::unordered_map<std::string, Strings>;

  std::optional<fs::path> find_in(fs::path folder, const fs::path& listed);
  std::optional<std::string> entry_named(const fs::path& folder, const std::string& name);

  fs::path manifest_;
  fs::path folder_ = manifest_.parent_path();
  std::map<fs::path, Listing> listings_;
};

}  // namespace lupi
