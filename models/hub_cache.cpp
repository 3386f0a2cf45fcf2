#include "models/hub_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <random>

#include "core/error.h"
#include "core/text.h"
#include "models/download.h"

namespace lupi {
namespace {

/// Keeps other processes from downloading one file at the same time. It ends with its process, however that ends.
class DownloadLock {
 public:
  explicit DownloadLock(const fs::path& path) {
    fs::create_directories(path.parent_path());
    descriptor_ = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail("cannot write {}", path.string());
    ::flock(descriptor_, LOCK_EX);  // On a file system without locks, the digest still exposes a clash.
  }
  DownloadLock(const DownloadLock&) = delete;
  DownloadLock& operator=(const DownloadLock&) = delete;
  ~DownloadLock() { ::close(descriptor_); }

 private:
  int descriptor_ = -1;
};

/// What an error calls the file.
std::string description_of(const HubFile& file) { return fmt::format("{} of {}", file.name, file.repository); }

/// The end of an error, for a file that the user can supply in another way.
std::string_view alternative_to(const HubFile& file) {
  return file.name == kHubWeights ? "; or give a local file with weights=FILE" : "";
}

using IsWhole = std::function<bool(const fs::path&)>;

/// Completes `partial`. If the result is not the file, it is removed, and the answer is false.
bool complete_download(const HubFile& file, const fs::path& partial, const HubOptions& options,
                       const IsWhole& is_whole) {
  const std::string problem = resume_download(url_of(file, options), partial, options);
  if (!problem.empty())
    fail("cannot download {} from {}: {}{}", description_of(file), options.endpoint, problem, alternative_to(file));

  if (is_whole(partial)) return true;
  fs::remove(partial);
  return false;
}

void download_blob(const HubFile& file, const fs::path& blob, const HubOptions& options, const IsWhole& is_whole) {
  fs::create_directories(blob.parent_path());
  const fs::path partial = blob.string() + ".lupi-incomplete";
  const bool resumes = fs::exists(partial);

  bool whole = complete_download(file, partial, options, is_whole);
  // What an earlier process left may have been the damaged part.
  if (!whole && resumes) whole = complete_download(file, partial, options, is_whole);
  if (!whole) fail("the download of {} has the wrong digest, and was discarded", description_of(file));
  fs::rename(partial, blob);
}

/// Points the snapshot at the blob, in one step that other processes cannot see half done. False on a file system
/// without links.
bool link_snapshot(const fs::path& snapshot, const fs::path& blob) {
  fs::create_directories(snapshot.parent_path());
  const fs::path temporary = fmt::format("{}.{:08x}", snapshot.string(), std::random_device()());
  std::error_code error;
  fs::create_symlink(blob.lexically_relative(snapshot.parent_path()), temporary, error);
  if (error) return false;

  fs::rename(temporary, snapshot);
  return true;
}

}  // namespace

fs::path repository_folder(const std::string& repository, const HubOptions& options) {
  return options.cache / ("models--" + join(split(repository, '/'), "--"));
}

fs::path snapshot_path(const HubFile& file, const HubOptions& options) {
  return repository_folder(file.repository, options) / "snapshots" / file.revision / file.name;
}

std::string url_of(const HubFile& file, const HubOptions& options) {
  const std::string revision = join(split(file.revision, '/'), "%2F");  // As in refs/pr/1.
  return fmt::format("{}/{}/resolve/{}/{}", options.endpoint, file.repository, revision, file.name);
}

fs::path fetch_checked(const HubFile& file, const HubOptions& options, const IsWhole& is_whole) {
  const auto is_intact = [&](const fs::path& path) { return fs::is_regular_file(path) && is_whole(path); };
  fs::path snapshot = snapshot_path(file, options);
  if (is_intact(snapshot)) return snapshot;

  const fs::path folder = repository_folder(file.repository, options);
  const fs::path blob = folder / "blobs" / file.blob;
  if (!is_intact(blob)) {
    if (options.offline) {
      fail("{} is {} {} and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set; unset it{}", description_of(file),
           fs::exists(snapshot) ? "damaged in" : "not in", options.cache.string(), alternative_to(file));
    }
    // huggingface_hub takes the same lock. Whoever held it may have fetched the file meanwhile.
    const DownloadLock lock(options.cache / ".locks" / folder.filename() / (file.blob + ".lock"));
    if (!is_intact(blob)) download_blob(file, blob, options, is_whole);
  }

  const bool is_linked = link_snapshot(snapshot, blob);
  return is_linked ? snapshot : blob;
}

}  // namespace lupi
