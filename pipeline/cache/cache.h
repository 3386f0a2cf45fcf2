#pragma once

#include <thread>

#include "pipeline/cache/store.h"
#include "pipeline/observer.h"

namespace lupi {

/// `given` if it is not empty; else $LUPI_CACHE; else lupi in the user's cache folder.
fs::path cache_folder(const fs::path& given);

/// A folder of stores. It flushes them every two seconds, which bounds what a crash loses.
class Cache {
 public:
  /// With an empty root nothing is cached.
  explicit Cache(fs::path root);

  const fs::path& root() const { return root_; }

  /// Whether this process could write a cache there.
  static bool is_writable(const fs::path& root);

  /// The store for values that are computed in the way that `identity` describes; its first word names the folder.
  Store& store(const std::string& identity);
  void flush();

 private:
  /// Flushes at intervals, and once more when asked to stop.
  void flush_until(const std::stop_token& stop);

  fs::path root_;
  std::mutex mutex_;
  std::map<std::string, Store> stores_;
  std::jthread flusher_;  ///< Last, so that it stops before the stores are destroyed.
};

struct FileDigest {
  Digest content;
  Digest stamp;         ///< Of the size, times and inode at which the content was read.
  std::string problem;  ///< Why it could not be read.
};

/// Hashes files, except those whose stamp is as the cache remembers it.
std::vector<FileDigest> digest_files(const std::vector<const fs::path*>& files, Cache& cache, Observer& observer);

/// A file's stamp as it is now; empty if the file is gone.
Digest stamp_of_file(const fs::path& file);

}  // namespace lupi
