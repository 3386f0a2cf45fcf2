// ResNet (He et al. 2016), with transformers' config and tensor names. The feature is the mean of the last maps.

#include "core/error.h"
#include "models/family.h"
#include "models/layers/residual.h"

namespace lupi {
namespace {

using namespace layers;

NormedNames resnet_layer_names(const std::string& module) {
  return {.convolution = module + ".convolution", .norm = module + ".normalization"};
}

Value resnet_stage(Graph& graph, Value x, const NetworkConfig& config, const std::string& prefix, int stage) {
  const bool halves_maps = stage > 0 || config.flag("downsample_in_first_stage");
  const Extent depth = config.size(fmt::format("depths/{}", stage));

  for (Extent block = 0; block < depth; ++block) {
    const std::string module = fmt::format("{}encoder.stages.{}.layers.{}", prefix, stage, block);
    const auto names = [&](int number) { return resnet_layer_names(fmt::format("{}.layer.{}", module, number)); };
    x = residual_block(graph, x,
                       {.names = names,
                        .shortcut = resnet_layer_names(module + ".shortcut"),
                        .is_bottleneck = config.text("layer_type") == "bottleneck",
                        .outputs = config.size(fmt::format("hidden_sizes/{}", stage)),
                        .stride = block == 0 && halves_maps ? 2 : 1,
                        .strides_first = config.flag("downsample_in_bottleneck")});
  }
  return x;
}

Graph describe_resnet(const NetworkVariant& variant) {
  // Early configs lack these.
  const NetworkConfig config =
      variant.config.with_defaults({{{"downsample_in_bottleneck", false}, {"downsample_in_first_stage", false}}});
  if (config.text("hidden_act") != "relu")
    fail("this ResNet's activation is '{}', and lupi runs only relu there", config.text("hidden_act"));
  const std::string prefix = variant.prefix_if_present("resnet.", "embedder.embedder.convolution.weight");

  Graph graph(variant.picture_side);
  Value x = residual_stem(graph, resnet_layer_names(prefix + "embedder.embedder"), config.size("embedding_size"));
  for (int stage = 0; config.has(fmt::format("depths/{}", stage)); ++stage) {
    x = resnet_stage(graph, x, config, prefix, stage);
    if (stage < kStagesWithLargeMaps) graph.mark_large_so_far();
  }

  graph.global_average_pool(x);
  return graph;
}

}  // namespace

Family resnet_family() { return {.name = "resnet", .describe = describe_resnet}; }

}  // namespace lupi
