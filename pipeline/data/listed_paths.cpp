#include "pipeline/data/listed_paths.h"

#include "extract/formats.h"
#include "extract/unicode.h"
#include "pipeline/data/parts.h"
#include "pipeline/data/paths.h"

namespace lupi {
namespace {

/// A list among more folders than this is not in a data set's own folder.
constexpr std::size_t kMostFoldersSearched = 20;

std::vector<fs::path> folders_in(const fs::path& folder) {
  std::vector<fs::path> folders;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_directory(ignored) && !entry.path().filename().native().starts_with('.')) folders.push_back(entry);
  }
  std::ranges::sort(folders);
  return folders;
}

/// The part that a name such as train_labels or Training_set speaks of.
Part part_mentioned(const fs::path& name) {
  const Strings words = split(name.stem().native(), '_');
  Part part = Part::none;
  for (const std::string& word : words) part = std::max(part, part_named(word));
  return part;
}

}  // namespace

std::optional<fs::path> ListedPaths::find(const std::string& listed) { return find_in(folder_, listed); }

void ListedPaths::choose_folder_of(const Strings& listed) {
  const auto lacks_all = [&](const fs::path& folder) {
    return std::ranges::none_of(listed, [&](const std::string& path) { return find_in(folder, path).has_value(); });
  };
  if (!lacks_all(folder_)) return;
  std::vector<fs::path> holders = folders_in(folder_);
  if (holders.size() > kMostFoldersSearched) return;

  for (fs::path& folder : holders) {
    // An archive often unpacks to train/train.
    if (std::error_code ignored; fs::is_directory(folder / folder.filename(), ignored)) folder /= folder.filename();
  }
  std::erase_if(holders, lacks_all);
  if (holders.size() > 1) {
    const Part part = part_mentioned(manifest_.filename());
    const auto names_other = [&](const fs::path& folder) {
      return part == Part::none || part_mentioned(folder.filename()) != part;
    };
    if (std::ranges::count_if(holders, names_other) + 1 != std::ssize(holders)) {
      fail("the files that {} lists could be in {} or in {}; add the folder to its paths", manifest_.string(),
           holders[0].filename().string(), holders[1].filename().string());
    }
    std::erase_if(holders, names_other);
  }
  if (!holders.empty()) folder_ = holders[0];
}

std::optional<fs::path> ListedPaths::find_in(fs::path folder, const fs::path& listed) {
  std::error_code ignored;
  if (listed.empty()) return std::nullopt;
  if (fs::path path = (folder / listed).lexically_normal(); fs::exists(path, ignored)) return path;

  for (const fs::path& part : listed) {
    if (part.empty()) continue;
    const bool as_typed = fs::exists(folder / part, ignored);
    const std::optional<std::string> entry = as_typed ? part.native() : entry_named(folder, part);
    if (!entry) return std::nullopt;
    folder /= *entry;
  }
  return folder.lexically_normal();
}

std::optional<std::string> ListedPaths::entry_named(const fs::path& folder, const std::string& name) {
  const auto [listing, added] = listings_.try_emplace(folder);
  std::error_code ignored;
  for (const auto& entry : added ? fs::directory_iterator(folder, ignored) : fs::directory_iterator()) {
    const std::string own = entry.path().filename();
    listing->second[case_folded(own)].push_back(own);
    if (contains(std::array{FileType::image, FileType::video}, file_type_by_name(own)))
      listing->second[case_folded(id_of(own))].push_back(own);
  }

  Strings names = listing->second[case_folded(name)];
  if (names.size() > 1)
    std::erase_if(names, [&](const std::string& own) { return composed(own) != composed(name); });
  return names.size() == 1 ? std::optional(names[0]) : std::nullopt;
}

}  // namespace lupi
