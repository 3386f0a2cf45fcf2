// VGG-16 (Simonyan and Zisserman 2015), with timm's or torchvision's tensor names. The feature is a fully connected
// layer's output, after ReLU.

#include <array>

#include "core/error.h"
#include "models/family.h"

namespace lupi {
namespace {

using namespace layers;

/// Convolutions of one width, and then a pool that halves the maps.
struct VggStage {
  int convolutions = 0;
  Extent width = 0;
  bool has_large_maps = false;
};

constexpr std::array kVggStages{VggStage{.convolutions = 2, .width = 64, .has_large_maps = true},
                                VggStage{.convolutions = 2, .width = 128, .has_large_maps = true},
                                VggStage{.convolutions = 3, .width = 256, .has_large_maps = true},
                                VggStage{.convolutions = 3, .width = 512},
                                VggStage{.convolutions = 3, .width = 512}};

Value vgg_convolutions(Graph& graph) {
  Value x = graph.pictures();
  int module = 0;  // The modules are numbered, and each ReLU and each pool takes a number too.
  for (const VggStage& stage : kVggStages) {
    for (int i = 0; i < stage.convolutions; ++i) {
      const Affine affine = weight_and_bias(fmt::format("features.{}", module), {stage.width, x.channels, 3, 3});
      x = graph.convolution(
          x, {.affine = affine, .window = {.side = 3, .padding = 1}, .activation = Activation::relu});
      module += 2;
    }
    x = graph.max_pool(x, {.side = 2, .stride = 2});
    module += 1;
    if (stage.has_large_maps) graph.mark_large_so_far();
  }
  return x;
}

Graph describe_vgg16(const NetworkVariant& variant) {
  constexpr Extent kFeatureWidth = 4096;
  Graph graph(variant.picture_side);
  const Value maps = vgg_convolutions(graph);
  const Value rows = graph.flatten(maps);

  // timm stores the fully connected layers as convolutions.
  Affine fc6 = weight_and_bias("pre_logits.fc1", {kFeatureWidth, maps.channels, maps.side, maps.side});
  Affine fc7 = weight_and_bias("pre_logits.fc2", {kFeatureWidth, kFeatureWidth});
  if (variant.has_tensor("classifier.0.weight")) {
    fc6 = weight_and_bias("classifier.0", {kFeatureWidth, rows.channels});
    fc7 = weight_and_bias("classifier.3", {kFeatureWidth, kFeatureWidth});
  }

  const Value x = graph.linear(rows, {.parts = {fc6}, .activation = Activation::relu});
  if (variant.layer != "fc6") graph.linear(x, {.parts = {fc7}, .activation = Activation::relu});
  return graph;
}

}  // namespace

extern Family vgg16_family() {
  return {.name = "vgg16", .feature_layers = {"fc7", "fc6"}, .describe = describe_vgg16};
}

}  // namespace lupi
