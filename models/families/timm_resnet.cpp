// ResNet (He et al. 2016), with timm's config, and the tensor names that timm and torchvision share. The feature is
// the mean of the last maps. timm's config does not give the number of blocks, so the weights do.

#include "core/error.h"
#include "models/family.h"

namespace lupi {
namespace {

using namespace layers;

constexpr Extent kStemWidth = 64;  ///< Also that of the first stage. Each later stage doubles it.
constexpr int kStages = 4;
constexpr int kStagesWithLargeMaps = 2;
constexpr Extent kBottleneckExpansion = 4;

/// A convolution without bias, padded so that only its stride shrinks the maps, and then a batch norm.
struct NormedConvolution {
  std::string convolution{};
  std::string norm{};
  Extent outputs = 0;
  Extent side = 1;
  Extent stride = 1;
  Activation activation = Activation::relu;
};

Value convolve_and_norm(Graph& graph, Value maps, const NormedConvolution& layer,
                        std::optional<Value> residual = {}) {
  const Affine affine{.weight = {.name = layer.convolution + ".weight",
                                 .shape = {layer.outputs, maps.channels, layer.side, layer.side}},
                      .norm = batch_norm(layer.norm, layer.outputs)};
  const Window window{.side = layer.side, .stride = layer.stride, .padding = layer.side / 2};
  return graph.convolution(maps, {.affine = affine, .window = window, .activation = layer.activation}, residual);
}

struct ResidualBlock {
  std::string module;
  bool is_bottleneck = false;
  Extent width = 0;
  Extent stride = 1;
};

Value residual_block(Graph& graph, Value input, const ResidualBlock& block) {
  const Extent outputs = block.is_bottleneck ? kBottleneckExpansion * block.width : block.width;
  Value shortcut = input;
  if (input.channels != outputs) {
    shortcut = convolve_and_norm(graph, input,
                                 {.convolution = block.module + ".downsample.0",
                                  .norm = block.module + ".downsample.1",
                                  .outputs = outputs,
                                  .stride = block.stride,
                                  .activation = Activation::none});
  }

  const auto numbered = [&](int number, NormedConvolution layer) {
    layer.convolution = fmt::format("{}.conv{}", block.module, number);
    layer.norm = fmt::format("{}.bn{}", block.module, number);
    return layer;
  };
  if (block.is_bottleneck) {
    Value x = convolve_and_norm(graph, input, numbered(1, {.outputs = block.width, .side = 1}));
    x = convolve_and_norm(graph, x, numbered(2, {.outputs = block.width, .side = 3, .stride = block.stride}));
    return convolve_and_norm(graph, x, numbered(3, {.outputs = outputs, .side = 1}), shortcut);
  }
  const Value x =
      convolve_and_norm(graph, input, numbered(1, {.outputs = block.width, .side = 3, .stride = block.stride}));
  return convolve_and_norm(graph, x, numbered(2, {.outputs = outputs, .side = 3}), shortcut);
}

Graph describe_timm_resnet(const NetworkVariant& variant) {
  constexpr Extent kLastStageWidth = kStemWidth << (kStages - 1);
  const bool has_bottlenecks = variant.config.size("num_features") == kBottleneckExpansion * kLastStageWidth;

  Graph graph(variant.picture_side);
  Value x =
      convolve_and_norm(graph, graph.pictures(),
                        {.convolution = "conv1", .norm = "bn1", .outputs = kStemWidth, .side = 7, .stride = 2});
  x = graph.max_pool(x, {.side = 3, .stride = 2, .padding = 1});

  for (int stage = 0; stage < kStages; ++stage) {
    const auto module = [&](int block) { return fmt::format("layer{}.{}", stage + 1, block); };
    for (int block = 0; block == 0 || variant.has_tensor(module(block) + ".conv1.weight"); ++block) {
      const bool halves_maps = block == 0 && stage > 0;
      x = residual_block(graph, x,
                         {.module = module(block),
                          .is_bottleneck = has_bottlenecks,
                          .width = kStemWidth << stage,
                          .stride = halves_maps ? 2 : 1});
    }
    if (stage < kStagesWithLargeMaps) graph.mark_large_so_far();
  }

  graph.global_average_pool(x);
  return graph;
}

}  // namespace

extern Family timm_resnet_family() { return {.name = "timm_resnet", .describe = describe_timm_resnet}; }

}  // namespace lupi
