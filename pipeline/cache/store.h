#pragma once

#include <mutex>
#include <optional>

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
  fs::path publish(const std::map<Digest, std::string>& entries) const;
  void merge_small_shards() const;

  fs::path folder_;
  std::string identity_;
  std::mutex writing_;
  std::mutex holding_;
  std::map<Digest, std::string> held_;
  std::size_t held_bytes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace lupi
