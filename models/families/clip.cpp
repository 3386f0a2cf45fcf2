// CLIP's picture tower (Radford et al. 2021), with transformers' config and tensor names. The feature is the class
// token, projected into the space that it shares with texts. The text tower's tokenizer is not SentencePiece, so
// lupi does not run that tower.

#include "models/family.h"
#include "models/layers/transformer.h"

namespace lupi {
namespace {

using namespace layers;

/// The defaults of CLIPConfig and CLIPVisionConfig.
NetworkConfig clip_defaults() {
  return {{{"projection_dim", 512},
           {"vision_config/hidden_act", "quick_gelu"},
           {"vision_config/hidden_size", 768},
           {"vision_config/image_size", 224},
           {"vision_config/intermediate_size", 3072},
           {"vision_config/layer_norm_eps", 1e-5},
           {"vision_config/num_attention_heads", 12},
           {"vision_config/num_hidden_layers", 12},
           {"vision_config/patch_size", 32}}};
}

Value clip_embeddings(Graph& graph, const NetworkConfig& config) {
  const Extent width = config.size("hidden_size");
  const Extent patch = config.size("patch_size");
  const Extent stored_side = config.size("image_size") / patch;
  const std::string module = "vision_model.embeddings.";
  const Affine projection{.weight = {.name = module + "patch_embedding.weight", .shape = {width, 3, patch, patch}}};
  const Parameter positions{.name = module + "position_embedding.weight",
                            .shape = {1 + stored_side * stored_side, width}};

  Value x = graph.convolution(graph.pictures(), {.affine = projection, .window = {.side = patch, .stride = patch}});
  x = graph.patch_tokens(x, positions, stored_side);
  return graph.class_token(
      x, {.token = {.name = module + "class_embedding", .shape = {width}}, .positions = positions});
}

Graph describe_clip(const NetworkVariant& variant) {
  const NetworkConfig whole = variant.config.with_defaults(clip_defaults());
  const NetworkConfig config = whole.section("vision_config");
  const Affine projection{.weight = {.name = "visual_projection.weight",
                                     .shape = {whole.size("projection_dim"), config.size("hidden_size")}}};

  TransformerOptions options = TransformerOptions::from(config);
  options.mlp_width = config.size("intermediate_size");
  options.first_token_only = true;

  Graph graph(variant.picture_side);
  Value x = clip_embeddings(graph, config);
  x = graph.layer_norm(x, "vision_model.pre_layrnorm", options.norm_epsilon);  // The checkpoints' own spelling.
  x = transformer_encoder(graph, x, clip_encoder_names("vision_model."), options);
  x = graph.layer_norm(x, "vision_model.post_layernorm", options.norm_epsilon);
  graph.linear(x, {.parts = {projection}});

  graph.mark_large_so_far();
  graph.leave_unused("text_model.");
  graph.leave_unused("text_projection.");
  return graph;
}

}  // namespace

Family clip_family() { return {.name = "clip", .describe = describe_clip}; }

}  // namespace lupi
