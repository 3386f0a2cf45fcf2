#include "models/layers/residual.h"

namespace lupi::layers {
namespace {

/// A convolution without bias, padded so that only its stride shrinks the maps, and then a batch norm.
struct NormedConvolution {
  NormedNames names;
  Extent outputs = 0;
  Extent side = 1;
  Extent stride = 1;
  Activation activation = Activation::relu;
};

Value convolve_and_norm(Graph& graph, Value maps, const NormedConvolution& layer,
                        std::optional<Value> residual = {}) {
  const Affine affine{.weight = {.name = layer.names.convolution + ".weight",
                                 .shape = {layer.outputs, maps.channels, layer.side, layer.side}},
                      .norm = batch_norm(layer.names.norm, layer.outputs)};
  const Window window{.side = layer.side, .stride = layer.stride, .padding = layer.side / 2};
  return graph.convolution(maps, {.affine = affine, .window = window, .activation = layer.activation}, residual);
}

}  // namespace

Value residual_stem(Graph& graph, const NormedNames& names, Extent outputs) {
  const Value x =
      convolve_and_norm(graph, graph.pictures(), {.names = names, .outputs = outputs, .side = 7, .stride = 2});
  return graph.max_pool(x, {.side = 3, .stride = 2, .padding = 1});
}

Value residual_block(Graph& graph, Value input, const ResidualBlock& block) {
  Value shortcut = input;
  if (input.channels != block.outputs || block.stride != 1) {
    shortcut = convolve_and_norm(graph, input,
                                 {.names = block.shortcut,
                                  .outputs = block.outputs,
                                  .stride = block.stride,
                                  .activation = Activation::none});
  }

  if (!block.is_bottleneck) {
    const Value x = convolve_and_norm(
        graph, input, {.names = block.names(0), .outputs = block.outputs, .side = 3, .stride = block.stride});
    return convolve_and_norm(graph, x, {.names = block.names(1), .outputs = block.outputs, .side = 3}, shortcut);
  }

  const Extent width = block.outputs / kBottleneckExpansion;
  const Extent first_stride = block.strides_first ? block.stride : 1;
  const Extent second_stride = block.strides_first ? 1 : block.stride;
  Value x = convolve_and_norm(graph, input, {.names = block.names(0), .outputs = width, .stride = first_stride});
  x = convolve_and_norm(graph, x, {.names = block.names(1), .outputs = width, .side = 3, .stride = second_stride});
  return convolve_and_norm(graph, x, {.names = block.names(2), .outputs = block.outputs}, shortcut);
}

}  // namespace lupi::layers
