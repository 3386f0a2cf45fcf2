#include "pipeline/cache/store.h"

#include <bit>
#include <set>

namespace lupi {
namespace {

constexpr std::size_t kMostHeldBytes = 16U << 20U;  // Beyond it, `put` flushes without waiting for the timer.
constexpr std::size_t kShardsPerMerge = 8;
constexpr std::uint64_t kLargestMerged = 4U << 20U;  // Larger shards are few, and not worth rewriting.

// Other processes merge and clean while this one reads and writes, so both are tried a few times.
constexpr int kMostListings = 5;
constexpr int kMostWriteAttempts = 4;

/// One key of a request.
struct KeyLookup {
  Digest key;
  std::size_t place = 0;  ///< In the request.
  bool found = false;
};

/// As std::partition_point, but by exponential search, which is quick when the answer is near the start.
template <typename Iterator, typename Predicate>
Iterator gallop(Iterator from, Iterator end, const Predicate& is_before) {
  std::ptrdiff_t step = 1;
  while (step < end - from && is_before(from[step])) {
    from += step;
    step *= 2;
  }
  return std::partition_point(from, from + std::min(step + 1, end - from), is_before);
}

/// The keys that a shard and a request share.
struct SharedKeys {
  std::vector<std::size_t> positions;      ///< In the shard, ascending.
  std::vector<std::size_t> first_lookups;  ///< For each, the first lookup of that key.
};

/// Both lists are sorted, so each in turn gallops to the other's next key.
SharedKeys shared_keys(const std::vector<Digest>& keys, const std::vector<KeyLookup>& lookups) {
  SharedKeys shared;
  auto key = keys.begin();
  auto lookup = lookups.begin();
  while (key != keys.end() && lookup != lookups.end()) {
    if (*key < lookup->key) {
      key = gallop(key, keys.end(), [&](const Digest& one) { return one < lookup->key; });
    } else if (lookup->key < *key) {
      lookup = gallop(lookup, lookups.end(), [&](const KeyLookup& one) { return one.key < *key; });
    } else {
      shared.positions.push_back(key - keys.begin());
      shared.first_lookups.push_back(lookup - lookups.begin());
      ++key;
    }
  }
  return shared;
}

/// Answers those of the lookups, which are sorted by key, that are still open and that the shard holds.
void read_shard(const Shard& shard, std::vector<KeyLookup>& lookups,
                const std::function<void(std::size_t, std::string_view)>& found) {
  const SharedKeys shared = shared_keys(shard.keys(), lookups);
  std::size_t match = 0;
  shard.read(shared.positions, [&](std::size_t position, std::string_view value) {
    while (shared.positions[match] != position) ++match;  // The shard skips damaged values.

    // A request may hold one key several times.
    for (KeyLookup& lookup : std::span(lookups).subspan(shared.first_lookups[match])) {
      if (lookup.key != shard.keys()[position]) break;
      if (lookup.found) continue;
      lookup.found = true;
      found(lookup.place, value);
    }
  });
}

/// Shards under 64 kB are of tier 0, and each further tier holds sizes eight times as large: what a merge makes.
int size_tier(std::uint64_t bytes) {
  constexpr unsigned kBitsOfSizeUnit = 14;
  constexpr int kBitsPerTier = 3;
  return std::bit_width(bytes >> kBitsOfSizeUnit) / kBitsPerTier;
}

}  // namespace

Store::Store(fs::path folder, std::string identity) : folder_(std::move(folder)), identity_(std::move(identity)) {}

void Store::read(const std::vector<Digest>& keys, const std::function<void(std::size_t, std::string_view)>& found) {
  if (folder_.empty() || keys.empty()) return;
  flush();

  std::vector<KeyLookup> lookups(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) lookups[i] = {.key = keys[i], .place = i};
  std::ranges::sort(lookups, {}, [](const KeyLookup& one) { return std::tie(one.key, one.place); });

  // A shard that is gone has been merged into one that was published first, so listing again finds its values.
  std::set<fs::path> tried;
  for (int listing = 0; listing < kMostListings; ++listing) {
    bool some_are_gone = false;
    for (const fs::path& path : shards_in(folder_)) {
      if (tried.contains(path)) continue;
      tried.insert(path);
      try {
        read_shard(Shard(path), lookups, found);
      } catch (const Error&) {
        std::error_code ignored;
        if (!fs::exists(path, ignored)) some_are_gone = true;
      }
    }
    if (!some_are_gone) return;
  }
}

std::optional<std::string> Store::get(const Digest& key) {
  std::optional<std::string> result;
  read({key}, [&](std::size_t, std::string_view value) { result = value; });
  return result;
}

void Store::put(const Digest& key, std::string value) {
  if (folder_.empty()) return;
  std::unique_lock lock(held_mutex_);
  if (failure_) std::rethrow_exception(failure_);
  held_bytes_ += value.size();
  held_[key] = std::move(value);
  if (held_bytes_ < kMostHeldBytes) return;

  lock.unlock();
  flush();
}

void Store::flush() {
  const std::scoped_lock writing(flush_mutex_);
  std::unique_lock lock(held_mutex_);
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
      if (attempt == kMostWriteAttempts) throw;
    }
  }
}

// Shards merge only with others of about their size, so that a value is rewritten a logarithmic number of times.
void Store::merge_small_shards() const {
  std::map<int, std::vector<fs::path>> by_tier;
  for (const fs::path& path : shards_in(folder_)) {
    std::error_code gone;
    const std::uint64_t size = fs::file_size(path, gone);
    if (!gone && size < kLargestMerged) by_tier[size_tier(size)].push_back(path);
  }

  for (const auto& [tier, paths] : by_tier) {
    if (paths.size() >= kShardsPerMerge) merge(std::span(paths).first(kShardsPerMerge));
  }
}

void Store::merge(std::span<const fs::path> paths) const {
  std::map<Digest, std::string> entries;
  std::vector<fs::path> readable;
  for (const fs::path& path : paths) {
    try {
      const Shard shard(path);
      shard.read_all([&](std::size_t i, std::string_view value) { entries.try_emplace(shard.keys()[i], value); });
      readable.push_back(path);
    } catch (const Error&) {  // Gone, damaged or of a newer format: not ours to remove.
      continue;
    }
  }
  if (readable.size() < 2) return;

  // A shard is named by its content, so the merged one may be one of its parts.
  const fs::path merged = publish(entries);
  for (const fs::path& path : readable) {
    std::error_code ignored;
    if (path != merged) fs::remove(path, ignored);
  }
}

}  // namespace lupi
