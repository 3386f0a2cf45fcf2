#include <dirent.h>
#include <sys/stat.h>

#include <deque>
#include <set>

#include "extract/geometry/mesh.h"
#include "pipeline/data/readers.h"

namespace lupi {
namespace {

constexpr int kDeepestFolder = 64;

/// What systems and programs leave behind, as files or as folders.
bool is_litter(std::string_view name) {
  // Windows' mark of a download becomes a file of its own under WSL.
  if (name.starts_with('.') || name.starts_with("~$") || name.ends_with("Zone.Identifier")) return true;
  return contains(std::array{"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information",
                             "lost+found", "__pycache__", "@eadir", "icon\r"},
                  lower(name));
}

/// A file about the data set. A folder or a picture of such a name is data.
bool is_notice(std::string_view name) {
  const std::string key = lower(name);
  if (key == "classes.txt") return true;
  return contains(std::array{"readme", "license", "licence", "copying"}, key.substr(0, key.find('.'))) &&
         !contains(std::array{FileType::image, FileType::video, FileType::mesh}, file_type_by_name(key));
}

/// What one folder holds, by paths from the root. Those of folders end in a slash.
struct FolderEntries {
  Strings files;
  Strings folders;
  Strings linked_folders;
};

FolderEntries read_entries(DIR* listing, const fs::path& root, const std::string& folder) {
  const fs::path path = root / folder;
  FolderEntries entries;
  while (const dirent* const entry = ::readdir(listing)) {
    if (is_litter(entry->d_name)) continue;
    std::error_code broken;
    if (entry->d_type == DT_DIR) {
      entries.folders.push_back(folder + entry->d_name + '/');
    } else if (entry->d_type != DT_REG && fs::is_directory(path / entry->d_name, broken)) {
      // A link to a folder above the root would pull in the root's neighbours.
      const fs::path back = fs::canonical(root).lexically_relative(fs::canonical(path / entry->d_name));
      if (*back.begin() == "..") entries.linked_folders.push_back(folder + entry->d_name + '/');
    } else if (!is_notice(entry->d_name)) {
      entries.files.push_back(folder + entry->d_name);
    }
  }

  std::ranges::sort(entries.linked_folders);
  return entries;
}

}  // namespace

Strings walk(const fs::path& root, std::vector<Skipped>& skipped) {
  Strings files;
  std::set<std::pair<dev_t, ino_t>> seen;
  std::deque<std::string> pending{""};
  while (!pending.empty()) {
    const std::string folder = pending.front();
    pending.pop_front();
    if (std::ranges::count(folder, '/') > kDeepestFolder)
      fail("{} has folders deeper than the limit of {}", root.string(), kDeepestFolder);

    const fs::path path = root / folder;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(path.c_str()), ::closedir);
    struct stat status{};
    if (!listing || ::fstat(::dirfd(listing.get()), &status) != 0) {
      skipped.emplace_back(path, "the folder cannot be read");
      continue;
    }

    const std::pair identity(status.st_dev, status.st_ino);
    if (seen.contains(identity)) continue;
    seen.insert(identity);
    const bool is_output_folder = !folder.empty() && fs::exists(path / kRunRecord);
    if (is_output_folder) continue;

    // Links go to the back, so that a folder is found under its real name.
    FolderEntries entries = read_entries(listing.get(), root, folder);
    std::ranges::move(entries.files, std::back_inserter(files));
    pending.insert(pending.begin(), entries.folders.begin(), entries.folders.end());
    pending.insert(pending.end(), entries.linked_folders.begin(), entries.linked_folders.end());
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

}  // namespace lupi
