#include "pipeline/cache/shard.h"

#include <algorithm>
#include <numeric>

namespace lupi {
namespace {

constexpr StoredFormat kShardFormat{"lupi-shard", 1, "values"};
constexpr std::size_t kShardNameLength = 32;  // A digest in hexadecimal.

// Values that lie close together come in one read, since skipping a short gap costs more than reading it.
constexpr std::uint64_t kLongestGap = 8U << 10U;
constexpr std::uint64_t kLongestRead = 256U << 10U;

/// How many of the first of these positions to fetch in one read; at least one.
std::size_t values_in_one_read(std::span<const std::size_t> positions, const std::vector<std::uint64_t>& offsets) {
  const std::uint64_t start = offsets[positions[0]];
  std::size_t count = 1;
  for (; count < positions.size(); ++count) {
    const std::uint64_t end = offsets[positions[count - 1] + 1];
    if (end - start >= kLongestRead || offsets[positions[count]] > end + kLongestGap) break;
  }
  return count;
}

}  // namespace

Shard::Shard(const fs::path& path)
    : file_(path, kShardFormat),
      keys_(file_.values<Digest>("keys")),
      offsets_(file_.values<std::uint64_t>("offsets")),
      checksums_(file_.values<std::uint64_t>("checksums")) {
  if (offsets_.size() != keys_.size() + 1 || checksums_.size() != keys_.size() ||
      !std::ranges::is_sorted(offsets_) || offsets_.back() != file_.entry("values").size) {
    fail("{} is damaged: its index does not fit its values", path.string());
  }
}

std::string Shard::encode(const std::map<Digest, std::string>& entries, const std::string& identity) {
  std::vector<Digest> keys;
  std::vector<std::uint64_t> offsets{0};
  std::vector<std::uint64_t> checksums;
  std::string values;
  for (const auto& [key, value] : entries) {
    keys.push_back(key);
    checksums.push_back(digest_of(value).low);
    values += value;
    offsets.push_back(values.size());
  }

  const std::int64_t count = std::ssize(keys);
  return encode_safetensors({{"keys", "U64", {count, 2}, bytes_of(keys.data(), keys.size())},
                             {"offsets", "U64", {count + 1}, bytes_of(offsets.data(), offsets.size())},
                             {"checksums", "U64", {count}, bytes_of(checksums.data(), checksums.size())},
                             {"values", "U8", {std::ssize(values)}, values}},
                            {{"identity", identity}}, kShardFormat);
}

void Shard::read(const std::vector<std::size_t>& positions,
                 const std::function<void(std::size_t, std::string_view)>& visit) const {
  const std::uint64_t base = file_.entry("values").offset;
  std::string buffer;
  std::span<const std::size_t> remaining = positions;
  while (!remaining.empty()) {
    const auto batch = remaining.first(values_in_one_read(remaining, offsets_));
    remaining = remaining.subspan(batch.size());

    const std::uint64_t start = offsets_[batch.front()];
    buffer.resize(offsets_[batch.back() + 1] - start);
    file_.file().read(base + start, buffer);

    for (const std::size_t i : batch) {
      const std::string_view value =
          std::string_view(buffer).substr(offsets_[i] - start, offsets_[i + 1] - offsets_[i]);
      if (digest_of(value).low == checksums_[i]) visit(i, value);
    }
  }
}

void Shard::read_all(const std::function<void(std::size_t, std::string_view)>& visit) const {
  std::vector<std::size_t> positions(keys_.size());
  std::iota(positions.begin(), positions.end(), 0);
  read(positions, visit);
}

std::vector<fs::path> shards_in(const fs::path& folder) {
  std::vector<fs::path> shards;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == kShardExtension && entry.path().stem().string().size() == kShardNameLength)
      shards.push_back(entry.path());
  }
  std::ranges::sort(shards);
  return shards;
}

}  // namespace lupi
