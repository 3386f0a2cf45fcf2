// DINOv2 (Oquab et al. 2024), with transformers' config and tensor names. The feature is the class token after the
// last norm.

#include "core/error.h"
#include "models/family.h"
#include "models/layers/transformer.h"

namespace lupi {
namespace {

using namespace layers;

Value dinov2_embeddings(Graph& graph, const NetworkConfig& config) {
  const Extent width = config.size("hidden_size");
  const Extent patch = config.size("patch_size");
  const Extent stored_side = config.size("image_size") / patch;
  const Affine projection = weight_and_bias("embeddings.patch_embeddings.projection", {width, 3, patch, patch});
  const Parameter positions{.name = "embeddings.position_embeddings",
                            .shape = {1 + stored_side * stored_side, width}};
  const Parameter token{.name = "embeddings.cls_token", .shape = {width}};

  Value x = graph.convolution(graph.pictures(), {.affine = projection, .window = {.side = patch, .stride = patch}});
  x = graph.patch_tokens(x, positions, stored_side);
  return graph.class_token(x, {.token = token, .positions = positions});
}

Graph describe_dinov2(const NetworkVariant& variant) {
  const NetworkConfig& config = variant.config;
  if (config.flag("use_swiglu_ffn")) fail("this DINOv2 has SwiGLU layers, which lupi does not run");

  const TransformerNames names{.blocks = "encoder.layer.",
                               .attention_norm = "norm1",
                               .query = "attention.attention.query",
                               .key = "attention.attention.key",
                               .value = "attention.attention.value",
                               .attention_output = "attention.output.dense",
                               .mlp_norm = "norm2",
                               .mlp_input = "mlp.fc1",
                               .mlp_output = "mlp.fc2",
                               .attention_scale = "layer_scale1.lambda1",
                               .mlp_scale = "layer_scale2.lambda1"};
  TransformerOptions options = TransformerOptions::from(config);
  options.mlp_width = config.size("hidden_size") * config.size("mlp_ratio");
  options.attention_has_bias = config.flag("qkv_bias");
  options.first_token_only = true;

  Graph graph(variant.picture_side);
  const Value tokens = dinov2_embeddings(graph, config);
  const Value class_token = transformer_encoder(graph, tokens, names, options);
  graph.layer_norm(class_token, "layernorm", options.norm_epsilon);
  graph.mark_large_so_far();
  return graph;
}

}  // namespace

extern Family dinov2_family() { return {.name = "dinov2", .describe = describe_dinov2}; }

}  // namespace lupi
