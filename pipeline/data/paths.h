#pragma once

#include <optional>
#include <unordered_map>

#include "core/files.h"
#include "core/text.h"

namespace lupi {

/// A relative path without its extension.
std::string id_of(std::string_view path);

/// The last part of an id.
std::string_view stem_of(std::string_view id);

/// All but the last part of an id.
std::string_view parent_of(std::string_view id);

/// A path as a list written on Windows gives it, in this system's form.
std::string forward_slashes(std::string path);

bool is_unlabelled_name(std::string_view name);

/// The folder that mirrors this one where pictures and their label files lie apart: from data/images/train to
/// data/labels/train. None if no part of the path has one of the names `from`, or no such folder exists.
std::optional<fs::path> mirrored_folder(const fs::path& folder, const Strings& from, const Strings& to);

/// Finds the file that an annotation is about. Label files name their pictures loosely: by a path on the machine
/// where they were made, without the extension, or only by their own name.
class FilesByName {
 public:
  void add(const fs::path& file, std::size_t number);
  bool empty() const { return files_.empty(); }

  /// Of the files of this name, the one whose path has the most in common with it; none on a tie.
  std::optional<std::size_t> find(const fs::path& named) const;

 private:
  std::unordered_multimap<std::string, std::pair<std::string, std::size_t>> files_;
  std::unordered_map<std::string, std::size_t> by_path_;
};

}  // namespace lupi
