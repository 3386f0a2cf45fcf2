#include <dirent.h>
#include <sys/stat.h>

#include <boost/regex.hpp>
#include <deque>
#include <set>
#include <unordered_map>

#include "extract/files/mesh.h"
#include "pipeline/sources/readers.h"

namespace lupi {
namespace {

constexpr int kDeepestFolder = 64;

bool is_litter(std::string_view name) {
  if (name.starts_with('.') || name.starts_with("~$")) return true;
  const std::string key = lower(name);
  return contains(std::array{"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "__pycache__", "@eadir",
                             "icon\r", "classes.txt"},
                  key) ||
         contains(std::array{"readme", "license", "licence", "copying"}, key.substr(0, key.find('.')));
}

FileType sniff_json(const fs::path& path, std::string_view head) {
  if (head.find("\"people\"") != std::string_view::npos) return FileType::pose_frame;
  const std::string whole = read_file(path);
  if (whole.find("\"annotations\"") == std::string::npos) return FileType::other;
  return whole.find("\"keypoints\"") != std::string::npos ? FileType::keypoints : FileType::boxes;
}

FileType sniff_text(std::string_view head, bool plain) {
  const auto has_column = [&](std::string_view pattern) {
    const boost::regex cell(fmt::format("(^|[,;\\t|]|\xBF)[ \"]*({})[ \"]*([,;\\t|]|$)", pattern),
                            boost::regex::icase);
    return boost::regex_search(head.begin(), head.end(), cell);
  };
  if ((has_column("x_?min|left") && has_column("y_?min|top")) ||
      (has_column("x1") && has_column("y2") && !has_column("x3")) ||
      (has_column("x") && has_column("y") && has_column("w|width") && has_column("h|height"))) {
    return FileType::boxes;
  }
  if (has_column("path")) return FileType::manifest;
  if (has_column("[a-z_ ]*(shoulder|wrist|elbow|knee)[a-z_. ]*x|x_?\\d\\d") &&
      has_column("[a-z_ ]*(shoulder|wrist|elbow|knee)[a-z_. ]*y|y_?\\d\\d") && !has_column("id")) {
    return FileType::skeleton;
  }
  const auto lines = lines_of(head);
  const auto words = words_of(lines.empty() ? "" : lines[0]);
  if (plain && words.empty()) return FileType::boxes;  // YOLO's file for an image without objects.
  if (!plain || !std::ranges::all_of(words, [](auto word) { return to_number(word).has_value(); }))
    return FileType::table;
  const bool yolo = words.size() >= 5 && words[0].find('.') == std::string_view::npos &&
                    std::all_of(words.begin() + 1, words.end(),
                                [](auto word) { return std::abs(to_number(word).value_or(0) - 0.5) < 0.6; });
  return yolo ? FileType::boxes : FileType::skeleton;
}

}  // namespace

FileType file_type_by_name(std::string_view name) {
  static const auto types = [] {
    std::unordered_map<std::string, FileType> all;
    for (const auto& [type, extensions] : std::initializer_list<std::pair<FileType, std::string_view>>{
             {FileType::image,
              "jpg jpeg jpe jfif png bmp gif tif tiff webp ppm pgm pbm pnm jp2 avif jxl heic heif"},
             {FileType::video, "mp4 avi mov mkv webm mpg mpeg m4v wmv flv ogv 3gp mts m2ts ts mxf y4m"},
             {FileType::mesh, "obj off ply stl gltf glb dae"},
             {FileType::skeleton, "skeleton"},
             {FileType::boxes, "xml"},
             {FileType::table, "csv tsv txt json npy npz mat libsvm svm"},
             {FileType::other,
              "md yaml yml toml mtl bin pdf html py sh ipynb zip gz tar log db ini names cache xmp xlsx docx"}}) {
      for (const std::string_view extension : words_of(extensions)) all.emplace(extension, type);
    }
    return all;
  }();
  const auto found = types.find(lower(name.substr(std::min(name.rfind('.'), name.size() - 1) + 1)));
  return found != types.end() ? found->second : FileType::unknown;
}

FileType file_type(const fs::path& path) {
  const FileType named = file_type_by_name(path.native());
  const std::string extension = extension_of(path);
  if ((named != FileType::table && named != FileType::unknown) ||
      contains(std::array{".npy", ".npz", ".mat"}, extension))
    return named;
  const InputFile file(path);
  const std::string head = file.read(0, std::min<std::uint64_t>(file.size(), 4096));
  if (named == FileType::unknown && head.find('\0') != std::string::npos) return FileType::unknown;
  return extension == ".json" ? sniff_json(path, head) : sniff_text(head, extension == ".txt");
}

Strings walk(const fs::path& root, std::vector<Skipped>& skipped) {
  Strings files;
  std::set<std::pair<dev_t, ino_t>> seen;
  std::deque<std::string> pending{""};  // Links go to the back, so that a folder is found under its real name.
  while (!pending.empty()) {
    const std::string folder = pending.front();
    pending.pop_front();
    const fs::path path = root / folder;
    if (std::ranges::count(folder, '/') > kDeepestFolder)
      fail("{} has folders deeper than the limit of {}", root.string(), kDeepestFolder);
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(path.c_str()), ::closedir);
    struct stat status{};
    if (!listing || ::fstat(::dirfd(listing.get()), &status) != 0) {
      skipped.emplace_back(path, "the folder cannot be read");
      continue;
    }
    if (!seen.emplace(status.st_dev, status.st_ino).second || (!folder.empty() && fs::exists(path / kRunRecord)))
      continue;
    Strings folders;
    Strings links;
    while (const dirent* const entry = ::readdir(listing.get())) {
      if (is_litter(entry->d_name)) continue;
      std::error_code broken;
      if (entry->d_type == DT_DIR) {
        folders.push_back(folder + entry->d_name + '/');
      } else if (entry->d_type != DT_REG && fs::is_directory(path / entry->d_name, broken)) {
        // A link to a folder above the root would pull in the root's neighbours.
        const fs::path back = fs::canonical(root).lexically_relative(fs::canonical(path / entry->d_name));
        if (*back.begin() == "..") links.push_back(folder + entry->d_name + '/');
      } else {
        files.push_back(folder + entry->d_name);
      }
    }
    std::ranges::sort(links);
    pending.insert(pending.begin(), folders.begin(), folders.end());
    pending.insert(pending.end(), links.begin(), links.end());
  }
  std::ranges::sort(files);
  return files;
}

Input make_input(Media media, std::vector<fs::path> files) {
  std::ranges::sort(files,
                    [](const fs::path& a, const fs::path& b) { return natural_less(a.native(), b.native()); });
  Input input{input_kind(media), std::move(files), media == Media::frames};
  if (media == Media::meshes) {
    // A mesh that cannot be read is reported when it is extracted.
    problem_of([&] { std::ranges::move(mesh_companions(input.files[0]), std::back_inserter(input.files)); });
  }
  return input;
}

std::string id_of(std::string_view path) {
  return std::string(file_type_by_name(path) == FileType::unknown ? path : path.substr(0, path.rfind('.')));
}

std::string_view stem_of(std::string_view id) { return id.substr(id.rfind('/') + 1); }

bool is_unlabelled_name(std::string_view name) {
  return (name.size() == 9 || name.size() == 10) && (lower(name) == "unlabelled" || lower(name) == "unlabeled");
}

}  // namespace lupi
