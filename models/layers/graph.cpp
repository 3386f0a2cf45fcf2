#include "models/layers/graph.h"

#include <algorithm>

namespace lupi::layers {
namespace {

std::optional<std::size_t> number_of(const std::optional<Value>& value) {
  return value ? std::optional(value->number) : std::nullopt;
}

Extent outputs_of(const Affine& affine) { return affine.weight.shape.front(); }

}  // namespace

bool Graph::leaves_unused(const std::string& tensor) const {
  return std::ranges::any_of(unused_prefixes_,
                             [&](const std::string& prefix) { return tensor.starts_with(prefix); });
}

Value Graph::convolution(Value maps, Convolution layer, std::optional<Value> residual) {
  const Extent channels = outputs_of(layer.affine);
  const Extent side = layer.window.output_extent(maps.side);
  return append({.layer = std::move(layer), .input = maps.number, .residual = number_of(residual)}, channels, side);
}

Value Graph::linear(Value input, Linear layer, std::optional<Value> residual) {
  Extent channels = 0;
  for (const Affine& part : layer.parts) channels += outputs_of(part);
  return append({.layer = std::move(layer), .input = input.number, .residual = number_of(residual)}, channels);
}

Value Graph::layer_norm(Value input, const std::string& module, double epsilon) {
  const LayerNorm layer{.weight = {.name = module + ".weight", .shape = {input.channels}},
                        .bias = {.name = module + ".bias", .shape = {input.channels}},
                        .epsilon = epsilon};
  return append({.layer = layer, .input = input.number}, input.channels);
}

Value Graph::local_response_norm(Value maps, LocalResponseNorm layer) {
  return append({.layer = layer, .input = maps.number}, maps.channels, maps.side);
}

Value Graph::attention(Value queries_keys_values, Attention layer) {
  return append({.layer = layer, .input = queries_keys_values.number}, queries_keys_values.channels / 3);
}

Value Graph::max_pool(Value maps, Window window) {
  return append({.layer = MaxPool{window}, .input = maps.number}, maps.channels, window.output_extent(maps.side));
}

Value Graph::global_average_pool(Value maps) {
  return append({.layer = GlobalAveragePool(), .input = maps.number}, maps.channels);
}

Value Graph::flatten(Value maps) {
  return append({.layer = Flatten(), .input = maps.number}, maps.channels * maps.side * maps.side);
}

Value Graph::patch_tokens(Value maps, Parameter positions, Extent stored_side, bool antialiases) {
  const PatchTokens layer{
      .positions = std::move(positions), .stored_side = stored_side, .side = maps.side, .antialiases = antialiases};
  return append({.layer = layer, .input = maps.number}, maps.channels);
}

Value Graph::word_tokens(WordTokens layer) {
  const Extent channels = layer.words.shape.back();
  return append({.layer = std::move(layer), .input = 0}, channels);
}

Value Graph::class_token(Value tokens, ClassToken layer) {
  return append({.layer = std::move(layer), .input = tokens.number}, tokens.channels);
}

Value Graph::swiglu(Value tokens) {
  return append({.layer = SwiGlu(), .input = tokens.number}, tokens.channels / 2);
}

Value Graph::first_token(Value tokens) {
  return append({.layer = FirstToken(), .input = tokens.number}, tokens.channels);
}

Value Graph::last_token(Value tokens) {
  return append({.layer = LastToken(), .input = tokens.number}, tokens.channels);
}

Value Graph::append(const Node& node, Extent channels, Extent side) {
  nodes_.push_back(node);
  feature_width_ = channels;
  return {.number = nodes_.size(), .channels = channels, .side = side};
}

Affine weight_and_bias(const std::string& module, const std::vector<Extent>& shape) {
  return {.weight = {.name = module + ".weight", .shape = shape},
          .bias = Parameter{.name = module + ".bias", .shape = {shape.front()}}};
}

BatchNorm batch_norm(const std::string& module, Extent channels) {
  const auto tensor = [&](const char* name) { return Parameter{.name = module + name, .shape = {channels}}; };
  return {.weight = tensor(".weight"),
          .bias = tensor(".bias"),
          .mean = tensor(".running_mean"),
          .variance = tensor(".running_var")};
}

}  // namespace lupi::layers
