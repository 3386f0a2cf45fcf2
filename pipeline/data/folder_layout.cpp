#include "pipeline/data/folder_layout.h"

#include <boost/regex.hpp>
#include <set>

#include "extract/unicode.h"
#include "pipeline/data/parts.h"
#include "pipeline/data/paths.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// A split lies no deeper than in export/images/train.
constexpr std::size_t kDeepestSplit = 2;

/// A folder that holds items, while its path is taken apart.
struct ItemFolder {
  std::string path;
  Strings names;  ///< The parts of the path that have no meaning yet.
  std::size_t items = 0;
  bool unlabelled = false;
  Place place{};
  std::array<Part, kDeepestSplit + 1> parts{};  ///< What its names at the top say, before any is dropped.

  Part part_at(std::size_t depth) const { return parts[depth]; }
  void drop(std::size_t first, std::size_t count) {
    const auto from = names.begin() + static_cast<std::ptrdiff_t>(first);
    names.erase(from, from + static_cast<std::ptrdiff_t>(count));
  }
};

using ItemFolders = std::vector<ItemFolder>;

ItemFolders item_folders(const Strings& paths) {
  std::map<std::string_view, std::size_t> counts;
  for (const std::string& path : paths) ++counts[parent_of(path)];

  ItemFolders folders;
  for (const auto& [path, count] : counts) {
    const Strings names = path.empty() ? Strings() : split(path, '/');
    const bool unlabelled = std::ranges::any_of(names, is_unlabelled_name);
    folders.push_back({.path = std::string(path), .names = names, .items = count, .unlabelled = unlabelled});
  }
  return folders;
}

/// The names at one depth, in the folders that may have a class and pass a test.
template <class Test>
std::set<std::string> names_at(const ItemFolders& folders, std::size_t depth, const Test& test) {
  std::set<std::string> names;
  for (const ItemFolder& folder : folders) {
    if (!folder.unlabelled && depth < folder.names.size() && test(folder)) names.insert(folder.names[depth]);
  }
  return names;
}

std::set<std::string> names_at(const ItemFolders& folders, std::size_t depth) {
  return names_at(folders, depth, [](const ItemFolder&) { return true; });
}

void find_parts(ItemFolders& folders) {
  for (std::size_t depth = 0; depth <= kDeepestSplit; ++depth) {
    std::set<std::string> names;
    for (const ItemFolder& folder : folders) {
      if (depth < folder.names.size()) names.insert(folder.names[depth]);
    }

    const auto parts = parts_among(names);
    for (ItemFolder& folder : folders) {
      const auto found = depth < folder.names.size() ? parts.find(folder.names[depth]) : parts.end();
      if (found != parts.end()) folder.parts[depth] = found->second;
    }
  }
}

/// The folders directly inside those at the top that are named like parts.
std::set<std::string> names_inside_top_parts(const ItemFolders& folders) {
  return names_at(folders, 1, [](const ItemFolder& folder) { return folder.part_at(0) != Part::none; });
}

/// One name such as `train` may be a class. Two make a split, and so does one that holds all the classes.
std::optional<std::size_t> find_split_depth(const ItemFolders& folders) {
  for (std::size_t depth = 0; depth <= kDeepestSplit; ++depth) {
    std::set<Part> parts;
    std::size_t inside = 0;
    std::size_t outside = 0;
    for (const ItemFolder& folder : folders) {
      if (folder.part_at(depth) != Part::none) {
        parts.insert(folder.part_at(depth));
        inside += folder.items;
      } else if (!folder.unlabelled && !folder.names.empty()) {
        outside += folder.items;
      }
    }
    if (parts.size() > 1 && (depth == 0 || inside > outside)) return depth;
    if (depth == 0 && outside == 0 && !names_inside_top_parts(folders).empty()) return depth;
  }
  return std::nullopt;
}

/// Whether a part lies among the class folders and repeats them, as in cat, dog, test/cat, test/dog.
bool has_part_among_classes(const ItemFolders& folders) {
  const std::set<std::string> top = names_at(folders, 0);
  return std::ranges::any_of(names_inside_top_parts(folders), [&](const std::string& name) {
    return part_named(name) == Part::none && top.contains(name);
  });
}

/// Gives each folder its part, and takes the split out of its names. Returns the split's folders.
Strings take_split(ItemFolders& folders, std::size_t depth, bool classes_beside) {
  std::set<std::string> split_folders;
  std::set<Strings> above;
  for (ItemFolder& folder : folders) {
    folder.place.part = folder.part_at(depth);
    if (folder.place.part == Part::none) continue;
    split_folders.insert(folder.names[depth]);
    above.emplace(folder.names.begin(), folder.names.begin() + static_cast<std::ptrdiff_t>(depth));
  }

  const bool above_classes = above.size() == 1;
  for (ItemFolder& folder : folders) {
    if (folder.place.part == Part::none) {
      folder.place.beside_split = above_classes && !classes_beside && !folder.unlabelled && !folder.names.empty();
    } else if (above_classes) {
      folder.drop(0, depth + 1);
    } else {
      folder.drop(depth, 1);
    }
  }
  return {split_folders.begin(), split_folders.end()};
}

/// Drops a part's only folder for as long as it is no class: `images`, the part's own name again, or in a part for
/// testing, a folder such as `unknown` that the training side lacks.
void drop_wrappers(ItemFolders& folders, Part part, const Strings& split_folders) {
  const auto in_part = [&](const ItemFolder& folder) {
    return folder.place.part == part && !folder.place.beside_split;
  };
  std::set<std::string> trained;
  for (const std::string& name :
       names_at(folders, 0, [](const ItemFolder& folder) { return folder.place.part == Part::train; })) {
    trained.insert(name_key(case_folded(name)));
  }

  for (auto names = names_at(folders, 0, in_part); names.size() == 1; names = names_at(folders, 0, in_part)) {
    const std::string& name = *names.begin();
    const bool unknown = part > Part::train && trained.size() > 1 && !trained.contains(name_key(case_folded(name)));
    const bool repeats_part = part != Part::none && (part_named(name) == part || contains(split_folders, name));
    if (!names_kind_of_file(name) && !repeats_part && !unknown) return;
    for (ItemFolder& folder : folders) {
      if (in_part(folder) && !folder.names.empty() && folder.names[0] == name) folder.drop(0, 1);
    }
  }
}

/// Sets aside a folder that lies among the classes and holds them all again, as an archive unpacked twice does.
void set_aside_repeats(ItemFolders& folders) {
  const std::set<std::string> top = names_at(folders, 0);
  std::map<std::string, std::set<std::string>> repeated;
  for (const ItemFolder& folder : folders) {
    if (folder.names.size() > 1 && folder.names[1] != folder.names[0] && top.contains(folder.names[1]))
      repeated[folder.names[0]].insert(folder.names[1]);
  }
  for (ItemFolder& folder : folders) {
    if (folder.unlabelled || folder.names.empty() || top.size() <= 2) continue;
    folder.place.beside_split = repeated[folder.names[0]].size() + 1 == top.size();
  }
}

std::string doubt_about_classes(const ItemFolders& folders, bool has_split) {
  const auto classes = names_at(folders, 0, [](const ItemFolder& folder) { return !folder.place.beside_split; });
  const std::string listed = some_of({classes.begin(), classes.end()});
  if (classes.size() > 1 && std::ranges::any_of(classes, names_pictures)) {
    return fmt::format(
        "the folders {} look like kinds of file: give one of them as the source, and another with --paired",
        listed);
  }
  static const boost::regex fold(R"((fold|split)[ _-]?\d+)", boost::regex::icase);
  const auto is_fold = [](const std::string& name) { return boost::regex_match(name, fold); };
  if (classes.size() > 1 && std::ranges::all_of(classes, is_fold)) {
    return fmt::format(
        "the folders {} look like folds: give one as the source and another as --test, or take the classes from "
        "below them with --label",
        listed);
  }
  if (has_split) return "";

  // `test` and `control` are a usual pair of classes, and `train` is a vehicle.
  const bool has_test =
      std::ranges::any_of(classes, [](const auto& name) { return part_named(name) == Part::test; });
  const bool only_part_is_deep =
      names_inside_top_parts(folders).size() > 1 &&
      names_at(folders, 1, [](const ItemFolder& folder) { return folder.part_at(0) == Part::none; }).empty();
  if ((has_test && classes.size() > 2) || only_part_is_deep) {
    return fmt::format(
        "the folders {} look like half of a split: name them train and test, with the classes inside", listed);
  }
  return "";
}

void take_class(ItemFolder& folder) {
  const auto unlabelled = std::ranges::find_if(folder.names, is_unlabelled_name);
  if (folder.names.empty() || folder.place.beside_split) return;
  const auto own = folder.unlabelled ? unlabelled : folder.names.begin();
  if (own == folder.names.end()) return;
  if (!folder.unlabelled) folder.place.label = *own;
  folder.place.inner_folder = join({own + 1, folder.names.end()}, "/");
}

}  // namespace

FolderLayout::FolderLayout(const Strings& paths) {
  ItemFolders folders = item_folders(paths);
  find_parts(folders);
  if (const auto depth = find_split_depth(folders)) {
    split_folders_ = take_split(folders, *depth, false);
  } else if (has_part_among_classes(folders)) {
    split_folders_ = take_split(folders, 0, true);
  }
  for (const Part part : {Part::none, Part::train, Part::validation, Part::test})
    drop_wrappers(folders, part, split_folders_);
  if (split_folders_.empty()) set_aside_repeats(folders);
  doubt_ = doubt_about_classes(folders, !split_folders_.empty());

  for (ItemFolder& folder : folders) {
    take_class(folder);
    places_.emplace(folder.path, std::move(folder.place));
  }
}

const Place& FolderLayout::place_of(std::string_view path) const { return places_.find(parent_of(path))->second; }

bool names_pictures(std::string_view folder) {
  return contains(std::array{"images", "image", "imgs", "img", "jpegimages", "pngimages"}, lower(folder));
}

bool names_kind_of_file(std::string_view folder) {
  return names_pictures(folder) ||
         contains(std::array{"labels", "annotations", "videos", "data", "dataset", "obj_train_data"},
                  lower(folder));
}

}  // namespace lupi
