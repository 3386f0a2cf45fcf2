#pragma once

#include "core/safetensors.h"
#include "models/hub_repository.h"
#include "models/network_config.h"
#include "models/preprocessing.h"

namespace lupi {

/// A checkpoint that is not in the registry, as its own files describe it.
struct HubCheckpoint {
  std::string family;
  NetworkConfig config;
  Preprocessing preprocessing;
  Metadata files;  ///< The text of the files that say all this, by their names.
};

/// Downloads the small files that describe it. Throws, and points to `exported`, unless lupi can run it.
HubCheckpoint read_hub_checkpoint(const HubRepository& repository);

/// From weights that carry those files in their metadata, as the copy in a saved model does. None for other
/// weights.
std::optional<HubCheckpoint> read_carried_checkpoint(const fs::path& weights, const std::string& name);

/// The name of the repository's SentencePiece model. Empty if it has none, or its family has no text tower.
std::string find_tokenizer(const HubRepository& repository, const std::string& family);

}  // namespace lupi
