#include "pipeline/data/tree_files.h"

#include <unordered_set>

#include "pipeline/data/derived_pictures.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/readers.h"

namespace lupi {

TreeFiles::TreeFiles(const fs::path& path, std::vector<Skipped>& skipped)
    : root_(fs::is_directory(path) ? path : path.parent_path()) {
  for (std::string& file : root_ == path ? walk(root_, skipped) : Strings{path.filename()}) {
    const FileType type = file_type_by_name(file);
    Strings& list = type == FileType::table ? data_files_ : by_type_[type];
    list.push_back(std::move(file));
  }
  derived_pictures_ = take_derived_pictures(by_type_[FileType::image]);
}

fs::path TreeFiles::full(std::string_view file) const {
  return root_.native() + (root_.native().ends_with('/') ? "" : "/") + std::string(file);
}

const Strings& TreeFiles::of(FileType type) {
  constexpr std::array kToldByName{FileType::image, FileType::video, FileType::mesh, FileType::unknown,
                                   FileType::other};
  if (!contains(kToldByName, type) && !sniffed_) sniff_data_files();
  return by_type_[type];
}

Strings TreeFiles::of(std::initializer_list<FileType> types) {
  Strings files;
  for (const FileType type : types) std::ranges::copy(of(type), std::back_inserter(files));
  std::ranges::sort(files);
  return files;
}

void TreeFiles::sniff_data_files() {
  constexpr std::uintmax_t kShortestAnnotation = std::string_view("0 1 1 1 1").size();
  sniffed_ = true;
  // Annotations come by the thousand, so those of one extension and folder are taken to be like the first.
  std::map<std::pair<std::string, std::string_view>, FileType> alike;
  for (const std::string& file : data_files_) {
    const auto kind = std::pair(extension_of(file), parent_of(file));
    if (const auto known = alike.find(kind); known != alike.end()) {
      by_type_[known->second].push_back(file);
      continue;
    }

    FileType type = FileType::table;
    const bool readable = problem_of([&] { type = file_type(full(file)); }).empty();
    const bool one_of_many = type == FileType::boxes || type == FileType::skeleton || type == FileType::pose_frame;
    // A blank file passes for YOLO's, but may as well be a caption.
    if (readable && one_of_many && fs::file_size(full(file)) >= kShortestAnnotation) alike[kind] = type;
    by_type_[type].push_back(file);
  }
}

Strings TreeFiles::unrecognised_media() {
  Strings files = of(FileType::unknown);
  if (files.empty()) return files;

  std::unordered_set<std::string> known;
  bool in_folders = false;
  for (const std::string& file : of({FileType::image, FileType::video})) {
    known.insert({file, id_of(file)});
    in_folders = in_folders || !parent_of(file).empty();
  }
  std::erase_if(files, [&](const std::string& file) {
    const bool sidecar = known.contains(file.substr(0, file.rfind('.')));
    if (sidecar || (in_folders && parent_of(file).empty())) return true;
    bool is_text = false;
    problem_of([&] { is_text = FileHead::read(full(file)).is_text(); });
    return is_text;
  });
  return files;
}

}  // namespace lupi
