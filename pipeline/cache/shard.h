#pragma once

#include <functional>
#include <map>

#include "core/digest.h"
#include "core/safetensors.h"

namespace lupi {

inline constexpr std::string_view kShardExtension = ".shard";

/// An immutable file of values by key. The keys are sorted and checksummed apart from the values, so that a lookup
/// reads the index and only the values that it wants.
class Shard {
 public:
  /// Reads the index, and throws if it is damaged.
  explicit Shard(const fs::path& path);

  static std::string encode(const std::map<Digest, std::string>& entries, const std::string& identity);

  const std::vector<Digest>& keys() const { return keys_; }
  const std::string& identity() const { return file_.metadata("identity"); }

  /// Calls `visit(position, value)` for each of these ascending positions whose value is intact.
  void read(const std::vector<std::size_t>& positions,
            const std::function<void(std::size_t, std::string_view)>& visit) const;
  void read_all(const std::function<void(std::size_t, std::string_view)>& visit) const;

 private:
  SafetensorsFile file_;
  std::vector<Digest> keys_;
  std::vector<std::uint64_t> offsets_;
  std::vector<std::uint64_t> checksums_;
};

/// In name order; none if the folder is absent.
std::vector<fs::path> shards_in(const fs::path& folder);

}  // namespace lupi
