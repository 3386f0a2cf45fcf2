// SigLIP (Zhai et al. 2023) and SigLIP 2 at a fixed resolution (Tschannen et al. 2025), with transformers' config
// and tensor names. A picture's feature is its tokens pooled by attention, and a text's is its last token,
// projected.

#include "models/family.h"
#include "models/layers/transformer.h"

namespace lupi {
namespace {

using namespace layers;

/// The settings of one tower, completed with the defaults of SiglipVisionConfig and SiglipTextConfig.
NetworkConfig siglip_tower_config(const NetworkConfig& config, const std::string& tower) {
  return config.section(tower).with_defaults({{{"hidden_act", "gelu_pytorch_tanh"},
                                               {"hidden_size", 768},
                                               {"image_size", 224},
                                               {"intermediate_size", 3072},
                                               {"layer_norm_eps", 1e-6},
                                               {"max_position_embeddings", 64},
                                               {"num_attention_heads", 12},
                                               {"num_hidden_layers", 12},
                                               {"patch_size", 16},
                                               {"vocab_size", 32000}}});
}

TransformerOptions siglip_encoder_options(const NetworkConfig& config) {
  TransformerOptions options = TransformerOptions::from(config);
  options.mlp_width = config.size("intermediate_size");
  return options;
}

/// One learned token, the probe, attends to the picture's tokens, and an MLP follows.
Value pool_by_attention(Graph& graph, Value tokens, const TransformerOptions& options) {
  const std::string head = "vision_model.head.";
  const Extent width = tokens.channels;
  const Affine projection{.weight = {.name = head + "attention.in_proj_weight", .shape = {3 * width, width}},
                          .bias = Parameter{.name = head + "attention.in_proj_bias", .shape = {3 * width}}};

  Value x = graph.class_token(tokens, {.token = {.name = head + "probe", .shape = {width}}});
  x = graph.linear(x, {.parts = {projection}});
  x = graph.attention(x, {.heads = options.heads, .first_token_only = true, .first_token_is_probe = true});
  const Value pooled = graph.linear(x, {.parts = {weight_and_bias(head + "attention.out_proj", {width, width})}});

  const Affine widen = weight_and_bias(head + "mlp.fc1", {options.mlp_width, width});
  const Affine narrow = weight_and_bias(head + "mlp.fc2", {width, options.mlp_width});
  x = graph.layer_norm(pooled, head + "layernorm", options.norm_epsilon);
  x = graph.linear(x, {.parts = {widen}, .activation = options.activation});
  return graph.linear(x, {.parts = {narrow}}, pooled);
}

Graph describe_siglip(const NetworkVariant& variant) {
  const NetworkConfig config = siglip_tower_config(variant.config, "vision_config");
  const TransformerOptions options = siglip_encoder_options(config);
  const Extent width = config.size("hidden_size");
  const Extent patch = config.size("patch_size");
  const Extent stored_side = config.size("image_size") / patch;
  const Affine projection = weight_and_bias("vision_model.embeddings.patch_embedding", {width, 3, patch, patch});
  const Parameter positions{.name = "vision_model.embeddings.position_embedding.weight",
                            .shape = {stored_side * stored_side, width}};

  Graph graph(variant.picture_side);
  Value x = graph.convolution(graph.pictures(), {.affine = projection, .window = {.side = patch, .stride = patch}});
  x = graph.patch_tokens(x, positions, stored_side);
  x = transformer_encoder(graph, x, clip_encoder_names("vision_model."), options);
  x = graph.layer_norm(x, "vision_model.post_layernorm", options.norm_epsilon);
  pool_by_attention(graph, x, options);

  graph.mark_large_so_far();
  graph.leave_unused("text_model.");
  return graph;
}

Graph describe_siglip_text(const NetworkConfig& whole) {
  const NetworkConfig config = siglip_tower_config(whole, "text_config");
  const TransformerOptions options = siglip_encoder_options(config);
  const Extent width = config.size("hidden_size");
  const Extent outputs = config.has("projection_size") ? config.size("projection_size") : width;
  const Parameter words{.name = "text_model.embeddings.token_embedding.weight",
                        .shape = {config.size("vocab_size"), width}};
  const Parameter positions{.name = "text_model.embeddings.position_embedding.weight",
                            .shape = {config.size("max_position_embeddings"), width}};

  // The padding is attended to like any other token, as it was in training.
  Graph graph;
  Value x = graph.word_tokens({.words = words, .positions = positions});
  x = transformer_encoder(graph, x, clip_encoder_names("text_model."), options);
  x = graph.last_token(x);
  x = graph.layer_norm(x, "text_model.final_layer_norm", options.norm_epsilon);
  graph.linear(x, {.parts = {weight_and_bias("text_model.head", {outputs, width})}});

  graph.leave_unused("vision_model.");
  return graph;
}

}  // namespace

Family siglip_family() {
  return {.name = "siglip", .describe = describe_siglip, .describe_text = describe_siglip_text};
}

}  // namespace lupi
