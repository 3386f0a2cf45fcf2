#pragma once

#include <string>
#include <vector>

#include "models/hub.h"
#include "models/network_config.h"
#include "models/preprocessing.h"

namespace lupi {

/// A network that a recipe can name: an entry in the registry of checkpoints.
struct Checkpoint {
  std::string name;
  std::string help;
  std::string family;

  /// The settings that the family reads, from the config.json of the pinned revision. They are kept here so that
  /// cached features, `weights=FILE` and embedded weights need nothing from the hub.
  NetworkConfig config{};
  Preprocessing preprocessing{};
  HubFile weights{};    ///< No repository if the user must supply them.
  HubFile tokenizer{};  ///< A SentencePiece model. No repository if the network has no text side.

  bool has_text_side() const { return !tokenizer.repository.empty(); }
  int feature_width() const;
};

const std::vector<Checkpoint>& checkpoints();

}  // namespace lupi
