// ResNet (He et al. 2016), with timm's config, and the tensor names that timm and torchvision share. The feature is
// the mean of the last maps. timm's config does not give the number of blocks, so the weights do.

#include "core/error.h"
#include "models/family.h"
#include "models/layers/residual.h"

namespace lupi {
namespace {

using namespace layers;

constexpr Extent kStemWidth = 64;  ///< Also that of the first stage. Each later stage doubles it.
constexpr int kStages = 4;

Graph describe_timm_resnet(const NetworkVariant& variant) {
  constexpr Extent kLastStageWidth = kStemWidth << (kStages - 1);
  const bool has_bottlenecks = variant.config.size("num_features") == kBottleneckExpansion * kLastStageWidth;
  const Extent first_outputs = has_bottlenecks ? kBottleneckExpansion * kStemWidth : kStemWidth;

  Graph graph(variant.picture_side);
  Value x = residual_stem(graph, {.convolution = "conv1", .norm = "bn1"}, kStemWidth);

  for (int stage = 0; stage < kStages; ++stage) {
    const auto module_of = [&](int block) { return fmt::format("layer{}.{}", stage + 1, block); };
    for (int block = 0; block == 0 || variant.has_tensor(module_of(block) + ".conv1.weight"); ++block) {
      const std::string module = module_of(block);
      const auto names = [&](int number) {
        return NormedNames{.convolution = fmt::format("{}.conv{}", module, number + 1),
                           .norm = fmt::format("{}.bn{}", module, number + 1)};
      };
      const bool halves_maps = block == 0 && stage > 0;
      x = residual_block(graph, x,
                         {.names = names,
                          .shortcut = {.convolution = module + ".downsample.0", .norm = module + ".downsample.1"},
                          .is_bottleneck = has_bottlenecks,
                          .outputs = first_outputs << stage,
                          .stride = halves_maps ? 2 : 1});
    }
    if (stage < kStagesWithLargeMaps) graph.mark_large_so_far();
  }

  graph.global_average_pool(x);
  return graph;
}

}  // namespace

Family timm_resnet_family() { return {.name = "timm_resnet", .describe = describe_timm_resnet}; }

}  // namespace lupi
