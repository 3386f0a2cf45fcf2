#pragma once

#include "core/files.h"
#include "core/text.h"

namespace lupi {

/// A table of the stores, with their entries and sizes.
std::string list_cache(const fs::path& root);

/// Reads every value. Returns a line for each shard that is damaged, and counts the others.
Strings verify_cache(const fs::path& root, std::size_t& intact);

struct CleanOptions {
  std::string store;  ///< Only the stores whose names start with this.
  bool only_damaged = false;
  double older_than_days = 0;
  bool dry_run = false;
};

struct CleanedFiles {
  std::vector<fs::path> files;
  std::uint64_t bytes = 0;
};

/// Removes shards, and temporary files that nothing has written to for an hour.
CleanedFiles clean_cache(const fs::path& root, const CleanOptions& options);

}  // namespace lupi
