#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "pipeline/cache/shard.h"

namespace lupi {

/// Values by key, in a folder of shards that any number of processes may share without locks.
/// Whatever is damaged or gone is a miss. Any thread may call it.
class Store {
 public:
  /// With an empty folder it holds nothing and keeps nothing.
  Store(fs::path folder, std::string identity);

  /// Calls `found(i, value)` once for each keys[i] that is stored.
  void read(const std::vector<Digest>& keys, const std::function<void(std::size_t, std::string_view)>& found);
  std::optional<std::string> get(const Digest& key);

  /// Holds the value until the next flush. Throws if an earlier flush failed.
  void put(const Digest& key, std::string value);

  /// Writes what is held as one shard, and merges small shards.
  void flush();

 private:
  /// Writes a new shard, and returns its path.
  fs::path publish(const std::map<Digest, std::string>& entries) const;
  void merge_small_shards() const;
  void merge(std::span<const fs::path> paths) const;

  fs::path folder_;
  std::string identity_;
  std::mutex flush_mutex_;  ///< Held for a whole flush, so that one returns only when earlier ones are on disk.
  std::mutex held_mutex_;   ///< Guards the members below. Never held while writing, so that `put` need not wait.
  std::map<Digest, std::string> held_;
  std::size_t held_bytes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace lupi
