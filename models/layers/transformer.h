// The transformer encoder that families share (Vaswani et al. 2017), with each norm before its branch:
//
//   x += attention_scale * attention(norm(x))
//   x += mlp_scale * mlp(norm(x))

#pragma once

#include "models/layers/graph.h"
#include "models/network_config.h"

namespace lupi::layers {

/// What a family's checkpoints call the parts of the encoder. The parts of block 3 are `blocks` + "3." + their
/// name.
struct TransformerNames {
  std::string blocks;
  std::string attention_norm;
  std::string query;
  std::string key;
  std::string value;
  std::string attention_output;
  std::string mlp_norm;
  std::string mlp_input;
  std::string mlp_output;
  /// Unlike the modules above, these are whole names of tensors. They are empty in a family without LayerScale.
  std::string attention_scale{};
  std::string mlp_scale{};
};

/// The tokens of a picture in DINOv2 and ViT: its patches with their positions, the class token and any registers.
Value vit_embeddings(Graph& graph, const NetworkConfig& config, const std::string& prefix, bool has_registers);

/// The names that DINOv2 and ViT have in common. `prefix` comes before each.
TransformerNames vit_attention_names(const std::string& prefix);

/// The names in CLIP's checkpoints, which SigLIP's share. `tower` comes before each.
TransformerNames clip_encoder_names(const std::string& tower);

struct TransformerOptions {
  Extent depth = 0;
  Extent heads = 0;
  Extent mlp_width = 0;
  Activation activation = Activation::gelu;
  double norm_epsilon = 0;
  bool has_swiglu = false;         ///< In place of the activation.
  bool attention_has_bias = true;  ///< Of queries, keys and values.
  bool first_token_only = false;   ///< The result is the first token, so the last block computes no other.

  /// The depth, heads, activation and epsilon, for which all of transformers' configs have the same keys.
  static TransformerOptions from(const NetworkConfig& config);
};

Value transformer_encoder(Graph& graph, Value tokens, const TransformerNames& names,
                          const TransformerOptions& options);

}  // namespace lupi::layers
