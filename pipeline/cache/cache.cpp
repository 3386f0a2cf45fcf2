#include "pipeline/cache/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <cstring>

#include "core/matrix.h"
#include "core/parallel.h"

namespace lupi {
namespace {

/// What a crash can lose.
constexpr std::chrono::seconds kFlushInterval{2};

/// FAT, the coarsest file system in use, keeps times to two seconds.
constexpr std::time_t kCoarsestFileTimeSeconds = 2;

/// What shows that a file has not changed, without reading it.
struct Stamp {
  Digest digest;
  bool settled = false;  ///< Old enough that another write would show in its times, however coarse they are.
};

std::optional<Stamp> stamp_of(const fs::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return std::nullopt;

  // The name, since inodes of different file systems can agree; not the folder, so that moving one costs nothing.
  const std::string_view name = std::string_view(file.native()).substr(file.native().rfind('/') + 1);
  const std::array<std::int64_t, 7> fields{status.st_size,
                                           status.st_mtim.tv_sec,
                                           status.st_mtim.tv_nsec,
                                           status.st_ctim.tv_sec,
                                           status.st_ctim.tv_nsec,
                                           static_cast<std::int64_t>(status.st_ino),
                                           static_cast<std::int64_t>(digest_of(name).low)};

  const std::time_t age = std::time(nullptr) - std::max(status.st_mtim.tv_sec, status.st_ctim.tv_sec);
  return Stamp{.digest = digest_of(bytes_of(fields.data(), fields.size())),
               .settled = age > kCoarsestFileTimeSeconds};
}

/// Reads a file whole. Its digest is remembered only if the stamp will show any later change.
FileDigest hash_and_remember(const fs::path& file, Store& store) {
  const Stamp before = stamp_of(file).value_or(Stamp());
  FileDigest digest{.content = {}, .stamp = before.digest, .problem = ""};
  try {
    digest.content = digest_of_file(file);
  } catch (const Error& error) {
    digest.problem = error.what();
    return digest;
  }

  if (before.settled && stamp_of_file(file) == before.digest)
    store.put(before.digest, std::string(bytes_of(&digest.content, 1)));
  return digest;
}

}  // namespace

fs::path cache_folder(const fs::path& given) {
  if (!given.empty()) return given;
  const std::string variable = environment("LUPI_CACHE");
  return variable.empty() ? user_cache_folder() / "lupi" : fs::path(variable);
}

Cache::Cache(fs::path root)
    : root_(std::move(root)), flusher_([this](const std::stop_token& stop) { flush_until(stop); }) {}

void Cache::flush_until(const std::stop_token& stop) {
  // Nothing notifies this: waiting on it is a sleep that a stop request cuts short.
  std::condition_variable_any sleeper;
  std::mutex unshared;
  std::unique_lock lock(unshared);

  for (bool stopping = false; !stopping;) {
    stopping = sleeper.wait_for(lock, stop, kFlushInterval, [&] { return stop.stop_requested(); });
    try {
      flush();
    } catch (const std::exception&) {  // The store reports it to its next caller.
      continue;
    }
  }
}

bool Cache::is_writable(const fs::path& root) {
  std::error_code failed;
  fs::create_directories(root, failed);
  return !failed && ::access(root.c_str(), W_OK) == 0;
}

Store& Cache::store(const std::string& identity) {
  const std::string first_word = identity.substr(0, identity.find(' '));
  const std::string name = fmt::format("{}-{:016x}", first_word, digest_of(identity).low);
  const fs::path folder = root_.empty() ? fs::path() : root_ / name;

  const std::scoped_lock lock(mutex_);
  return stores_.try_emplace(identity, folder, identity).first->second;
}

void Cache::flush() {
  const std::scoped_lock lock(mutex_);
  for (auto& [identity, store] : stores_) store.flush();
}

std::vector<FileDigest> digest_files(const std::vector<const fs::path*>& files, Cache& cache, Observer& observer) {
  std::vector<FileDigest> digests(files.size());
  std::vector<Digest> stamps(files.size());
  parallel_for(files.size(), [&](std::size_t i) {
    stamps[i] = stamp_of_file(*files[i]);
    digests[i].stamp = stamps[i];
  });

  Store& store = cache.store("file-hashes v1");
  std::vector<bool> known(files.size());
  store.read(stamps, [&](std::size_t i, std::string_view value) {
    known[i] = value.size() == sizeof(Digest);
    if (known[i]) std::memcpy(&digests[i].content, value.data(), sizeof(Digest));
  });

  const Indices unknown = indices_where(std::ssize(files), [&](int i) { return !known[i]; });
  const auto progress = observer.begin("hash", unknown.size());
  parallel_for(unknown.size(), [&](std::size_t u) {
    digests[unknown[u]] = hash_and_remember(*files[unknown[u]], store);
    progress->advance(1);
  });
  return digests;
}

Digest stamp_of_file(const fs::path& file) { return stamp_of(file).value_or(Stamp()).digest; }

}  // namespace lupi
