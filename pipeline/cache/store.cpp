#include "pipeline/cache/store.h"

#include <bit>
#include <set>

namespace lupi {
namespace {

constexpr std::size_t kMostHeldBytes = 16U << 20U;
constexpr std::size_t kShardsPerMerge = 8;
constexpr std::uint64_t kLargestMerged = 4U << 20U;

/// The keys still wanted, each with its place in the request, sorted.
using Wanted = std::vector<std::pair<Digest, std::size_t>>;

void read_shard(const Shard& shard, Wanted& wanted,
                const std::function<void(std::size_t, std::string_view)>& found) {
  std::vector<std::size_t> positions;
  std::vector<std::size_t> firsts;
  const std::vector<Digest>& keys = shard.keys();
  // Both lists are sorted, so each in turn gallops to the other's next key.
  const auto advance = [](auto from, auto end, const auto& is_before) {
    std::ptrdiff_t step = 1;
    for (; step < end - from && is_before(from[step]); step *= 2) from += step;
    return std::partition_point(from, from + std::min(step + 1, end - from), is_before);
  };
  auto key = keys.begin();
  for (auto want = wanted.begin(); want != wanted.end() && key != keys.end();) {
    if (*key < want->first) {
      key = advance(key, keys.end(), [&](const Digest& one) { return one < want->first; });
    } else if (want->first < *key) {
      want = advance(want, wanted.end(), [&](const auto& one) { return one.first < *key; });
    } else {
      positions.push_back(key++ - keys.begin());
      firsts.push_back(want - wanted.begin());
    }
  }
  std::size_t next = 0;
  shard.read(positions, [&](std::size_t position, std::string_view value) {
    while (positions[next] != position) ++next;
    for (std::size_t i = firsts[next]; i < wanted.size() && wanted[i].first == keys[position]; ++i) {
      if (wanted[i].second != SIZE_MAX) found(std::exchange(wanted[i].second, SIZE_MAX), value);
    }
  });
}

}  // namespace

Store::Store(fs::path folder, std::string identity) : folder_(std::move(folder)), identity_(std::move(identity)) {}

void Store::read(const std::vector<Digest>& keys, const std::function<void(std::size_t, std::string_view)>& found) {
  if (folder_.empty() || keys.empty()) return;
  flush();
  Wanted wanted(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) wanted[i] = {keys[i], i};
  std::ranges::sort(wanted);

  // A shard that is gone has been merged into one that was published first, so listing again finds its values.
  std::set<fs::path> tried;
  for (int listing = 0, gone = 1; listing < 5 && gone > 0; ++listing) {
    gone = 0;
    for (const fs::path& path : shards_in(folder_)) {
      if (!tried.insert(path).second) continue;
      try {
        read_shard(Shard(path), wanted, found);
      } catch (const Error&) {
        std::error_code ignored;
        gone += fs::exists(path, ignored) ? 0 : 1;
      }
    }
  }
}

std::optional<std::string> Store::get(const Digest& key) {
  std::optional<std::string> result;
  read({key}, [&](std::size_t, std::string_view value) { result = value; });
  return result;
}

void Store::put(const Digest& key, std::string value) {
  if (folder_.empty()) return;
  std::unique_lock lock(holding_);
  if (failure_) std::rethrow_exception(failure_);
  held_bytes_ += value.size();
  held_[key] = std::move(value);
  if (held_bytes_ < kMostHeldBytes) return;
  lock.unlock();
  flush();
}

void Store::flush() {
  const std::scoped_lock writing(writing_);
  std::unique_lock lock(holding_);
  if (failure_) std::rethrow_exception(failure_);
  const std::map<Digest, std::string> entries = std::exchange(held_, {});
  held_bytes_ = 0;
  lock.unlock();
  if (entries.empty()) return;
  try {
    publish(entries);
    merge_small_shards();
  } catch (const Error& error) {
    lock.lock();
    failure_ = std::make_exception_ptr(Error(fmt::format(
        "the cache cannot be written ({}); free some space, or give another with --cache", error.what())));
    std::rethrow_exception(failure_);
  }
}

fs::path Store::publish(const std::map<Digest, std::string>& entries) const {
  const std::string bytes = Shard::encode(entries, identity_);
  fs::path path = folder_ / (digest_of(bytes).hex() + std::string(kShardExtension));
  for (int attempt = 1;; ++attempt) {
    try {
      write_file(path, bytes);
      return path;
    } catch (const Error&) {  // `cache clean` may have removed the empty folder in between.
      if (attempt == 4) throw;
    }
  }
}

// Shards merge only with others of about their size, so that a value is rewritten a logarithmic number of times.
void Store::merge_small_shards() const {
  std::map<int, std::vector<fs::path>> by_size;
  for (const fs::path& path : shards_in(folder_)) {
    std::error_code gone;
    const std::uint64_t size = fs::file_size(path, gone);
    if (!gone && size < kLargestMerged) by_size[(64 - std::countl_zero(size >> 14U)) / 3].push_back(path);
  }
  for (auto& [size, paths] : by_size) {
    if (paths.size() < kShardsPerMerge) continue;
    paths.resize(kShardsPerMerge);
    std::map<Digest, std::string> entries;
    std::erase_if(paths, [&](const fs::path& path) {
      try {
        const Shard shard(path);
        shard.read_all([&](std::size_t i, std::string_view value) { entries.try_emplace(shard.keys()[i], value); });
        return false;
      } catch (const Error&) {  // Gone, damaged or of a newer format: not ours to remove.
        return true;
      }
    });
    if (paths.size() < 2) continue;
    const fs::path merged = publish(entries);
    for (const fs::path& path : paths) {
      std::error_code ignored;
      if (path != merged) fs::remove(path, ignored);
    }
  }
}

}  // namespace lupi
