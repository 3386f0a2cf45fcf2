#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/files.h"

namespace lupi {

/// What a file holds.
enum class FileType {
  image,
  video,
  mesh,
  skeleton,
  pose_frame,  ///< One frame of a skeleton clip, as OpenPose writes them.
  keypoints,   ///< The skeletons of many stills, as in a COCO file.
  boxes,
  manifest,
  table,
  unknown,  ///< Of no known extension. It may be a picture or a video all the same.
  other,    ///< Known, and not an item: a document, a material, a camera's sidecar file.
};

/// The start of a file, which is all that a sniffer usually needs.
struct FileHead {
  fs::path path;
  std::string extension;  ///< In lower case, with its dot.
  std::string bytes;

  static FileHead read(const fs::path& path);

  /// Whether it has bytes, and no zero among them.
  bool is_text() const;

  /// Whether a cell of delimited text matches this regex, in any case.
  bool has_column(std::string_view pattern) const;
};

/// An entry in the registry of file formats.
struct Format {
  std::string_view name;
  FileType type = FileType::other;
  std::string_view extensions;  ///< In lower case, with their dots, between spaces.
  /// Whether a file is in this format. Null where the extension is enough.
  bool (*sniff)(const FileHead&) = nullptr;
  /// For a format that people bring and lupi does not read: what to do instead.
  std::string_view advice{};

  bool has_extension(std::string_view extension) const;
};

/// A format with the function that reads it. Each family of formats has its own kind of reader.
template <class Reader>
struct ReadableFormat {
  Format format;
  Reader* read = nullptr;
};

/// Every format, in the order in which they are asked whether a file is theirs.
const std::vector<Format>& formats();

/// The families. A format is defined in the file of its reader, and has one line in its family's list.
std::vector<Format> picture_formats();
std::vector<Format> video_formats();
std::vector<Format> mesh_formats();
std::vector<Format> box_formats();
std::vector<Format> skeleton_formats();
std::vector<Format> table_formats();

template <class Reader>
std::vector<Format> without_readers(const std::vector<ReadableFormat<Reader>>& family) {
  std::vector<Format> listed;
  listed.reserve(family.size());
  for (const ReadableFormat<Reader>& entry : family) listed.push_back(entry.format);
  return listed;
}

/// The reader for a file that is known to belong to this family: that of the first format whose extension and
/// sniffer both accept it; else of the last with its extension, which can say what is wrong. Null if there is none.
template <class Reader>
Reader* reader_for(const std::vector<ReadableFormat<Reader>>& family, const FileHead& head) {
  Reader* by_extension = nullptr;
  for (const auto& [format, read] : family) {
    if (!format.has_extension(head.extension)) continue;
    if (format.sniff == nullptr || format.sniff(head)) return read;
    by_extension = read;
  }
  return by_extension;
}

/// By the extension alone. FileType::table stands for every text or array file, which has to be opened.
FileType file_type_by_name(std::string_view name);

/// By the extension, and where that does not decide, by the content.
FileType file_type(const fs::path& path);

/// What to do with a file that lupi knows and does not read; empty for any other.
std::string_view advice_for(const fs::path& path);

}  // namespace lupi
