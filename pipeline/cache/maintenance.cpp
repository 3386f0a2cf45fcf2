#include "pipeline/cache/maintenance.h"

#include <boost/regex.hpp>

#include "pipeline/cache/shard.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

std::vector<fs::path> store_folders(const fs::path& root) {
  static const boost::regex store_name("[a-z0-9-]+-[0-9a-f]{16}");
  std::vector<fs::path> folders;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(root, absent)) {
    if (!entry.is_symlink(absent) && boost::regex_match(entry.path().filename().string(), store_name))
      folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

std::uint64_t size_or_zero(const fs::path& file) {
  std::error_code gone;
  const std::uint64_t size = fs::file_size(file, gone);
  return gone ? 0 : size;
}

/// Empty if the shard is intact, or has just been merged away.
std::string damage_of(const fs::path& path) {
  try {
    const Shard shard(path);
    std::size_t bad = shard.keys().size();
    shard.read_all([&](std::size_t, std::string_view) { --bad; });
    return bad == 0 ? ""
                    : fmt::format("{} is damaged: {} with a wrong checksum", path.string(), counted(bad, "value"));
  } catch (const Error& error) {
    return fs::exists(path) ? error.what() : "";
  }
}

double age_in_days(const fs::path& file) {
  std::error_code gone;
  const fs::file_time_type written = fs::last_write_time(file, gone);
  return gone ? 0
              : std::chrono::duration<double, std::chrono::days::period>(fs::file_time_type::clock::now() - written)
                    .count();
}

}  // namespace

std::string list_cache(const fs::path& root) {
  std::vector<Strings> rows{{"store", "entries", "MB", "holds"}};
  for (const fs::path& folder : store_folders(root)) {
    std::size_t entries = 0;
    std::uint64_t bytes = 0;
    std::string identity;
    for (const fs::path& path : shards_in(folder)) {
      bytes += size_or_zero(path);
      try {
        const Shard shard(path);
        entries += shard.keys().size();
        identity = shard.identity();
      } catch (const Error&) {  // For `verify` to report.
        continue;
      }
    }
    rows.push_back({folder.filename(), std::to_string(entries),
                    fmt::format("{:.1f}", static_cast<double>(bytes) / 1e6), identity});
  }
  return rows.size() > 1 ? aligned(rows, true) : "";
}

Strings verify_cache(const fs::path& root, std::size_t& intact) {
  Strings problems;
  for (const fs::path& folder : store_folders(root)) {
    for (const fs::path& path : shards_in(folder)) {
      const std::string damage = damage_of(path);
      if (!damage.empty()) problems.push_back(damage);
      intact += damage.empty() ? 1 : 0;
    }
  }
  return problems;
}

std::pair<std::vector<fs::path>, std::uint64_t> clean_cache(const fs::path& root, const CleanOptions& options) {
  std::vector<fs::path> removed;
  std::uint64_t bytes = 0;
  for (const fs::path& folder : store_folders(root)) {
    if (!folder.filename().string().starts_with(options.store)) continue;
    std::vector<fs::path> files = shards_in(folder);
    std::erase_if(files, [&](const fs::path& path) {
      return (options.older_than_days > 0 && age_in_days(path) < options.older_than_days) ||
             (options.only_damaged && damage_of(path).empty());
    });
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone)) {
      if (entry.path().extension() == OutputFile::kTemporarySuffix && age_in_days(entry.path()) > 1.0 / 24)
        files.push_back(entry.path());
    }
    for (const fs::path& file : files) {
      bytes += size_or_zero(file);
      if (options.dry_run || fs::remove(file)) removed.push_back(file);
    }
    if (!options.dry_run && fs::is_directory(folder, gone)) fs::remove(folder, gone);  // Only if it is empty.
  }
  return {removed, bytes};
}

}  // namespace lupi
