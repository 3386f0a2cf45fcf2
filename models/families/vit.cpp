// The Vision Transformer (Dosovitskiy et al. 2021), with transformers' config and tensor names. The feature is the
// class token after the last norm, which is what its classifier reads.

#include "models/family.h"
#include "models/layers/transformer.h"

namespace lupi {
namespace {

using namespace layers;

Graph describe_vit(const NetworkVariant& variant) {
  const NetworkConfig config = variant.config.with_defaults({{{"qkv_bias", true}}});  // Early configs lack it.
  const std::string prefix = variant.prefix_if_present("vit.", "embeddings.cls_token");

  TransformerOptions options = TransformerOptions::from(config);
  options.mlp_width = config.size("intermediate_size");
  options.attention_has_bias = config.flag("qkv_bias");
  options.first_token_only = true;

  TransformerNames names = vit_attention_names(prefix);
  names.attention_norm = "layernorm_before";
  names.mlp_norm = "layernorm_after";
  names.mlp_input = "intermediate.dense";
  names.mlp_output = "output.dense";

  Graph graph(variant.picture_side);
  Value x = vit_embeddings(graph, config, prefix, /*has_registers=*/false);
  x = transformer_encoder(graph, x, names, options);
  graph.layer_norm(x, prefix + "layernorm", options.norm_epsilon);

  graph.mark_large_so_far();
  graph.leave_unused(prefix + "pooler.");
  return graph;
}

}  // namespace

Family vit_family() { return {.name = "vit", .describe = describe_vit}; }

}  // namespace lupi
