#pragma once

#include "core/safetensors.h"
#include "extract/recipe.h"
#include "models/network.h"
#include "models/preprocessing.h"

namespace lupi {

/// The recipes of the networks that are not in the registry of checkpoints.
inline constexpr const char* kHubRecipe = "hub";
inline constexpr const char* kExportedRecipe = "exported";

/// Gives a file's path, after downloading it if need be.
using FetchFile = std::function<fs::path()>;

/// What is known of a network before it is loaded.
struct NetworkDescription {
  int width = 0;  ///< Of the feature.
  Preprocessing preprocessing{};
  bool is_preprocessing_known = true;  ///< If not, features may be read from the cache, and none may be computed.
  Precision precision = Precision::float32;

  /// None for an exported network, which has no family. Its `weights` are left empty.
  std::optional<NetworkSource> source{};
  Metadata config_files{};  ///< What must go with the weights, for the network to run without the hub.

  fs::path own_weights{};       ///< Empty where the published ones are used.
  std::string published_id{};   ///< Stands for the content of the published weights.
  FetchFile fetch_published{};  ///< Unset if there are none.
  FetchFile fetch_tokenizer{};  ///< Unset if the network has no text side.
  TokenizerStyle tokenizer_style = TokenizerStyle::gemma;

  fs::path weights() const { return own_weights.empty() ? fetch_published() : own_weights; }

  /// `source`, with its weights at hand.
  NetworkSource source_with_weights() const;
};

/// The part must be a network. A `hub` part downloads the small files that describe it, but not its weights.
NetworkDescription describe_network(const RecipePart& part, const HubOptions& hub);

/// Replaces a `hub` part's branch or tag with its commit, so that caches and saved models name fixed content.
void pin_hub_revision(RecipePart& part);

}  // namespace lupi
