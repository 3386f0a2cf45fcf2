#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/digest.h"

namespace lupi {

/// The model.safetensors of a Hugging Face repository at a pinned commit.
struct HubFile {
  std::string repository;
  std::string revision;
  std::string blob;  ///< Its name in the hub's cache: the SHA-256 of its content.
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
