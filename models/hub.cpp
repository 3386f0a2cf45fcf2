#include "models/hub.h"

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

bool is_intact(const fs::path& path, const HubFile& file) {
  return fs::is_regular_file(path) && digest_of_file(path) == file.digest;
}

/// Completes `partial`. If the result is not the file, it is removed, and the answer is false.
bool complete_download(const HubFile& file, const fs::path& partial, const HubOptions& options) {
  const std::string url =
      fmt::format("{}/{}/resolve/{}/{}", options.endpoint, file.repository, file.revision, file.name);
  const std::string problem = resume_download(url, partial, options);
  if (!problem.empty())
    fail("cannot download {} from {}: {}{}", description_of(file), options.endpoint, problem, alternative_to(file));

  if (is_intact(partial, file)) return true;
  fs::remove(partial);
  return false;
}

void download_blob(const HubFile& file, const fs::path& blob, const HubOptions& options) {
  fs::create_directories(blob.parent_path());
  const fs::path partial = blob.string() + ".lupi-incomplete";
  const bool resumes = fs::exists(partial);

  bool whole = complete_download(file, partial, options);
  // What an earlier process left may have been the damaged part.
  if (!whole && resumes) whole = complete_download(file, partial, options);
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

fs::path fetch(const HubFile& file, const HubOptions& options) {
  const std::string repository = "models--" + join(split(file.repository, '/'), "--");
  fs::path snapshot = options.cache / repository / "snapshots" / file.revision / file.name;
  if (is_intact(snapshot, file)) return snapshot;

  const fs::path blob = options.cache / repository / "blobs" / file.blob;
  if (!is_intact(blob, file)) {
    if (options.offline) {
      fail("{} is {} {} and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set; unset it{}", description_of(file),
           fs::exists(snapshot) ? "damaged in" : "not in", options.cache.string(), alternative_to(file));
    }
    // huggingface_hub takes the same lock. Whoever held it may have fetched the file meanwhile.
    const DownloadLock lock(options.cache / ".locks" / repository / (file.blob + ".lock"));
    if (!is_intact(blob, file)) download_blob(file, blob, options);
  }

  const bool is_linked = link_snapshot(snapshot, blob);
  return is_linked ? snapshot : blob;
}

}  // namespace lupi
