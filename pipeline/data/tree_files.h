#pragma once

#include <map>

#include "extract/formats.h"
#include "pipeline/data/source.h"

namespace lupi {

/// The files of a folder, or one file, by type. Paths are relative to the root, and sorted.
class TreeFiles {
 public:
  TreeFiles(const fs::path& path, std::vector<Skipped>& skipped);

  const fs::path& root() const { return root_; }
  fs::path full(std::string_view file) const;

  /// Text and array files are opened only when a type is asked for that they could have.
  const Strings& of(FileType type);
  Strings of(std::initializer_list<FileType> types);

  /// Masks and flow images beside the pictures that they describe. They are not among the images.
  const Strings& derived_pictures() const { return derived_pictures_; }

  /// Every text and array file, unopened.
  const Strings& data_files() const { return data_files_; }

  /// Files of no known extension that may be pictures or videos: decoders go by content.
  Strings unrecognised_media();

 private:
  void sniff_data_files();

  fs::path root_;
  std::map<FileType, Strings> by_type_;
  Strings data_files_;
  Strings derived_pictures_;
  bool sniffed_ = false;
};

}  // namespace lupi
