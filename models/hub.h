#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/digest.h"

namespace lupi {

/// The name under which a repository on the hub keeps its weights.
inline constexpr const char* kHubWeights = "model.safetensors";

/// A file of a Hugging Face repository, at a pinned commit.
struct HubFile {
  std::string repository;
  std::string revision;
  std::string name = kHubWeights;  ///< Its path within the repository.
  std::string blob;  ///< Its name in the hub's cache: the SHA-256 of a large file, or Git's hash of a small one.
  Digest digest;
};

struct HubOptions {
  fs::path cache;
  std::string endpoint = "https://huggingface.co";
  std::string token;
  bool offline = false;
  double first_retry_seconds = 1;  ///< Doubles with each retry.
  std::function<void(std::uint64_t done, std::uint64_t total)> on_progress;

  /// From HF_HOME, the token file and the other settings of the hub's own client, as that reads them.
  static HubOptions from_environment();
};

/// The file's path in the hub's cache, downloaded if it is absent or damaged. Its digest has been checked.
fs::path fetch(const HubFile& file, const HubOptions& options);

}  // namespace lupi
