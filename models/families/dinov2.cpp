// DINOv2 (Oquab et al. 2024), also with registers (Darcet et al. 2024), with transformers' config and tensor names.
// The feature is the class token after the last norm.

#include "models/family.h"
#include "models/layers/transformer.h"

namespace lupi {
namespace {

using namespace layers;

/// What the two families do not share.
struct Dinov2Kind {
  std::string module;  ///< Holds the network in a checkpoint that has a head.
  bool has_registers = false;
};

/// SwiGLU has three matrices where an MLP has two, so it gets two thirds of the width, up to a multiple of eight.
Extent swiglu_width(Extent mlp_width) {
  constexpr Extent kMultiple = 8;
  return (2 * mlp_width / 3 + kMultiple - 1) / kMultiple * kMultiple;
}

Graph describe_dinov2_kind(const NetworkVariant& variant, const Dinov2Kind& kind) {
  const NetworkConfig& config = variant.config;
  const std::string prefix = variant.prefix_if_present(kind.module, "embeddings.cls_token");

  TransformerOptions options = TransformerOptions::from(config);
  options.has_swiglu = config.flag("use_swiglu_ffn");
  options.mlp_width = config.size("hidden_size") * config.size("mlp_ratio");
  if (options.has_swiglu) options.mlp_width = swiglu_width(options.mlp_width);
  options.attention_has_bias = config.flag("qkv_bias");
  options.first_token_only = true;

  TransformerNames names = vit_attention_names(prefix);
  names.attention_norm = "norm1";
  names.attention_scale = "layer_scale1.lambda1";
  names.mlp_norm = "norm2";
  names.mlp_input = options.has_swiglu ? "mlp.weights_in" : "mlp.fc1";
  names.mlp_output = options.has_swiglu ? "mlp.weights_out" : "mlp.fc2";
  names.mlp_scale = "layer_scale2.lambda1";

  Graph graph(variant.picture_side);
  const Value tokens = vit_embeddings(graph, config, prefix, kind.has_registers);
  const Value class_token = transformer_encoder(graph, tokens, names, options);
  graph.layer_norm(class_token, prefix + "layernorm", options.norm_epsilon);
  graph.mark_large_so_far();
  return graph;
}

Graph describe_dinov2(const NetworkVariant& variant) {
  return describe_dinov2_kind(variant, {.module = "dinov2."});
}

Graph describe_dinov2_with_registers(const NetworkVariant& variant) {
  return describe_dinov2_kind(variant, {.module = "dinov2_with_registers.", .has_registers = true});
}

}  // namespace

Family dinov2_family() { return {.name = "dinov2", .describe = describe_dinov2}; }

Family dinov2_with_registers_family() {
  return {.name = "dinov2_with_registers", .describe = describe_dinov2_with_registers};
}

}  // namespace lupi
