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
    std::size_t intact = 0;
    shard.read_all([&](std::size_t, std::string_view) { ++intact; });
    const std::size_t damaged = shard.keys().size() - intact;
    if (damaged == 0) return "";
    return fmt::format("{} is damaged: {} with a wrong checksum", path.string(), counted(damaged, "value"));
  } catch (const Error& error) {
    return fs::exists(path) ? error.what() : "";
  }
}

double age_in_days(const fs::path& file) {
  std::error_code gone;
  const fs::file_time_type written = fs::last_write_time(file, gone);
  if (gone) return 0;
  using Days = std::chrono::duration<double, std::chrono::days::period>;
  return Days(fs::file_time_type::clock::now() - written).count();
}

/// The shards of a store that the options select, and the temporary files that killed processes left there.
std::vector<fs::path> files_to_clean(const fs::path& folder, const CleanOptions& options) {
  constexpr double kAbandonedAfterDays = 1.0 / 24;  // A younger temporary file may still have its writer.
  std::vector<fs::path> files;
  for (const fs::path& shard : shards_in(folder)) {
    if (options.older_than_days > 0 && age_in_days(shard) < options.older_than_days) continue;
    if (options.only_damaged && damage_of(shard).empty()) continue;
    files.push_back(shard);
  }

  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone)) {
    if (entry.path().extension() == OutputFile::kTemporarySuffix && age_in_days(entry.path()) > kAbandonedAfterDays)
      files.push_back(entry.path());
  }
  return files;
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
  return rows.size() > 1 ? aligned(rows, /*all_left=*/true) : "";
}

Strings verify_cache(const fs::path& root, std::size_t& intact) {
  Strings problems;
  for (const fs::path& folder : store_folders(root)) {
    for (const fs::path& path : shards_in(folder)) {
      const std::string damage = damage_of(path);
      if (damage.empty()) {
        ++intact;
      } else {
        problems.push_back(damage);
      }
    }
  }
  return problems;
}

CleanedFiles clean_cache(const fs::path& root, const CleanOptions& options) {
  CleanedFiles cleaned;
  for (const fs::path& folder : store_folders(root)) {
    if (!folder.filename().string().starts_with(options.store)) continue;
    for (const fs::path& file : files_to_clean(folder, options)) {
      cleaned.files.push_back(file);
      cleaned.bytes += size_or_zero(file);
      if (!options.dry_run) fs::remove(file);
    }

    std::error_code not_empty;
    if (!options.dry_run && fs::is_directory(folder, not_empty)) fs::remove(folder, not_empty);
  }
  return cleaned;
}

}  // namespace lupi
