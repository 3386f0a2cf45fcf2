#include "pipeline/data/paths.h"

#include "extract/formats.h"
#include "extract/unicode.h"

namespace lupi {
namespace {

std::string bare_name(std::string_view path) { return id_of(stem_of(path)); }

/// How many of one path's folders, and its file name, are in another.
std::size_t parts_in_common(const Strings& parts, std::string_view other) {
  const Strings others = split(other, '/');
  return std::ranges::count_if(parts, [&](const std::string& part) { return contains(others, part); });
}

}  // namespace

std::string id_of(std::string_view path) {
  return std::string(file_type_by_name(path) == FileType::unknown ? path : path.substr(0, path.rfind('.')));
}

std::string_view stem_of(std::string_view id) { return id.substr(id.rfind('/') + 1); }

std::string_view parent_of(std::string_view id) {
  const std::size_t slash = id.rfind('/');
  return id.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string forward_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return fs::path(path).lexically_normal();
}

bool is_unlabelled_name(std::string_view name) {
  return (name.size() == 9 || name.size() == 10) && (lower(name) == "unlabelled" || lower(name) == "unlabeled");
}

std::optional<fs::path> mirrored_folder(const fs::path& folder, const Strings& from, const Strings& to) {
  Strings parts = split(folder.lexically_normal().native(), '/');
  const auto last = std::find_first_of(parts.rbegin(), parts.rend(), from.begin(), from.end());
  if (last == parts.rend()) return std::nullopt;
  for (const std::string& name : to) {
    *last = name;
    if (fs::path mirror = join(parts, "/"); fs::is_directory(mirror)) return mirror;
  }
  return std::nullopt;
}

void FilesByName::add(const fs::path& file, std::size_t number) {
  const std::string path = composed(file.lexically_normal().native());
  files_.emplace(bare_name(path), std::pair(path, number));
  by_path_.emplace(path, number);
}

std::optional<std::size_t> FilesByName::find(const fs::path& named) const {
  const std::string path = composed(named.lexically_normal().native());
  if (const auto exact = by_path_.find(path); exact != by_path_.end()) return exact->second;

  const Strings parts = split(path, '/');
  std::optional<std::size_t> best;
  std::size_t most = 0;
  for (auto [at, end] = files_.equal_range(bare_name(path)); at != end; ++at) {
    const auto& [candidate, number] = at->second;
    const std::size_t common = 1 + parts_in_common(parts, candidate);
    if (common == most) best.reset();
    if (common <= most) continue;
    best = number;
    most = common;
  }
  return best;
}

}  // namespace lupi
