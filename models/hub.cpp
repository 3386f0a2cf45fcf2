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

bool is_intact(const fs::path& path, const HubFile& file) {
  return fs::is_regular_file(path) && digest_of_file(path) == file.digest;
}

/// Completes `partial`. If the result is not the file, it is removed, and the answer is false.
bool complete_download(const HubFile& file, const fs::path& partial, const HubOptions& options) {
  const std::string url =
      fmt::format("{}/{}/resolve/{}/model.safetensors", options.endpoint, file.repository, file.revision);
  if (const std::string problem = resume_download(url, partial, options); !problem.empty()) {
    fail("cannot download the weights {} from {}: {}; or give a local file with weights=FILE", file.repository,
         options.endpoint, problem);
  }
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
  if (!whole) fail("the download of the weights {} has the wrong digest, and was discarded", file.repository);
  fs::rename(partial, blob);
}

}  // namespace

fs::path fetch(const HubFile& file, const HubOptions& options) {
  const std::string repository = "models--" + join(split(file.repository, '/'), "--");
  fs::path snapshot = options.cache / repository / "snapshots" / file.revision / "model.safetensors";
  if (is_intact(snapshot, file)) return snapshot;

  const fs::path blob = options.cache / repository / "blobs" / file.blob;
  if (!is_intact(blob, file)) {
    if (options.offline) {
      fail(
          "the weights {} are {} {} and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set; unset it, or give a local "
          "file with weights=FILE",
          file.repository, fs::exists(snapshot) ? "damaged in" : "not in", options.cache.string());
    }
    // huggingface_hub takes the same lock. Whoever held it may have fetched the file meanwhile.
    const DownloadLock lock(options.cache / ".locks" / repository / (file.blob + ".lock"));
    if (!is_intact(blob, file)) download_blob(file, blob, options);
  }

  fs::create_directories(snapshot.parent_path());
  const fs::path link = fmt::format("{}.{:08x}", snapshot.string(), std::random_device()());
  std::error_code no_links;
  fs::create_symlink(fs::path("../../blobs") / file.blob, link, no_links);
  if (!no_links) fs::rename(link, snapshot);
  return no_links ? blob : snapshot;
}

}  // namespace lupi
