#include "models/layers/transformer.h"

#include "core/error.h"

namespace lupi::layers {
namespace {

Activation activation_named(const std::string& name) {
  if (name == "gelu") return Activation::gelu;
  if (name == "gelu_pytorch_tanh" || name == "gelu_new") return Activation::gelu_tanh;
  if (name == "quick_gelu") return Activation::quick_gelu;
  if (name == "relu") return Activation::relu;
  fail("the network's activation is '{}', which lupi does not run", name);
}

/// Adds the layers of one block to a graph.
struct EncoderBlock {
  Graph& graph;
  const TransformerNames& names;
  const TransformerOptions& options;
  std::string prefix;

  Value attend(Value tokens, bool first_token_only) const {
    const Extent width = tokens.channels;
    Linear projection;
    for (const std::string& module : {names.query, names.key, names.value}) {
      Affine part = weight_and_bias(prefix + module, {width, width});
      if (!options.attention_has_bias) part.bias.reset();
      projection.parts.push_back(part);
    }

    Value x = graph.layer_norm(tokens, prefix + names.attention_norm, options.norm_epsilon);
    x = graph.linear(x, projection);
    x = graph.attention(x, {.heads = options.heads, .first_token_only = first_token_only});

    const Value residual = first_token_only ? graph.first_token(tokens) : tokens;
    return end_branch(x, names.attention_output, names.attention_scale, residual);
  }

  Value feed_forward(Value tokens) const {
    const Extent outputs = options.has_swiglu ? 2 * options.mlp_width : options.mlp_width;
    const Affine widen = weight_and_bias(prefix + names.mlp_input, {outputs, tokens.channels});

    Value x = graph.layer_norm(tokens, prefix + names.mlp_norm, options.norm_epsilon);
    if (options.has_swiglu) {
      x = graph.linear(x, {.parts = {widen}});
      x = graph.swiglu(x);
    } else {
      x = graph.linear(x, {.parts = {widen}, .activation = options.activation});
    }
    return end_branch(x, names.mlp_output, names.mlp_scale, tokens);
  }

  /// residual + scale * module(x)
  Value end_branch(Value x, const std::string& module, const std::string& scale, Value residual) const {
    Affine affine = weight_and_bias(prefix + module, {residual.channels, x.channels});
    if (!scale.empty()) affine.scale = Parameter{.name = prefix + scale, .shape = {residual.channels}};
    return graph.linear(x, {.parts = {affine}}, residual);
  }
};

}  // namespace

TransformerOptions TransformerOptions::from(const NetworkConfig& config) {
  return {.depth = config.size("num_hidden_layers"),
          .heads = config.size("num_attention_heads"),
          .activation = activation_named(config.text("hidden_act")),
          .norm_epsilon = config.number("layer_norm_eps")};
}

Value vit_embeddings(Graph& graph, const NetworkConfig& config, const std::string& prefix, bool has_registers) {
  const Extent width = config.size("hidden_size");
  const Extent patch = config.size("patch_size");
  const Extent stored_side = config.size("image_size") / patch;
  const std::string module = prefix + "embeddings.";
  const Affine projection = weight_and_bias(module + "patch_embeddings.projection", {width, 3, patch, patch});
  const Parameter positions{.name = module + "position_embeddings",
                            .shape = {1 + stored_side * stored_side, width}};

  ClassToken learned{.token = {.name = module + "cls_token", .shape = {width}}, .positions = positions};
  if (has_registers)
    learned.registers = {.name = module + "register_tokens", .shape = {config.size("num_register_tokens"), width}};

  Value x = graph.convolution(graph.pictures(), {.affine = projection, .window = {.side = patch, .stride = patch}});
  x = graph.patch_tokens(x, positions, stored_side, /*antialiases=*/has_registers);
  return graph.class_token(x, learned);
}

TransformerNames vit_attention_names(const std::string& prefix) {
  TransformerNames names;
  names.blocks = prefix + "encoder.layer.";
  names.query = "attention.attention.query";
  names.key = "attention.attention.key";
  names.value = "attention.attention.value";
  names.attention_output = "attention.output.dense";
  return names;
}

TransformerNames clip_encoder_names(const std::string& tower) {
  return {.blocks = tower + "encoder.layers.",
          .attention_norm = "layer_norm1",
          .query = "self_attn.q_proj",
          .key = "self_attn.k_proj",
          .value = "self_attn.v_proj",
          .attention_output = "self_attn.out_proj",
          .mlp_norm = "layer_norm2",
          .mlp_input = "mlp.fc1",
          .mlp_output = "mlp.fc2"};
}

Value transformer_encoder(Graph& graph, Value tokens, const TransformerNames& names,
                          const TransformerOptions& options) {
  if (tokens.channels % options.heads != 0)
    fail("the network's {} channels cannot be divided among {} heads", tokens.channels, options.heads);

  for (Extent number = 0; number < options.depth; ++number) {
    const EncoderBlock block{
        .graph = graph, .names = names, .options = options, .prefix = fmt::format("{}{}.", names.blocks, number)};
    const bool is_last = number + 1 == options.depth;
    tokens = block.attend(tokens, is_last && options.first_token_only);
    tokens = block.feed_forward(tokens);
  }
  return tokens;
}

}  // namespace lupi::layers
