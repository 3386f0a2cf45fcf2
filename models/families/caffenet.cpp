// CaffeNet (Jia et al. 2014): AlexNet with pooling before local response normalisation. Tensors have the names of
// Caffe's layers. The feature is a fully connected layer's output, after ReLU.

#include "models/family.h"

namespace lupi {
namespace {

using namespace layers;

Graph describe_caffenet(const NetworkVariant& variant) {
  constexpr Extent kFeatureWidth = 4096;
  constexpr Extent kHalves = 2;  // AlexNet ran on two GPUs, so some of its layers see only half of the channels.
  constexpr Window kPool{.side = 3, .stride = 2};
  constexpr LocalResponseNorm kNorm{.neighbours = 5, .alpha = 1e-4, .beta = 0.75};

  Graph graph(variant.picture_side);
  const auto convolve = [&](Value maps, const char* module, Extent outputs, Window window, Extent groups = 1) {
    const Affine affine = weight_and_bias(module, {outputs, maps.channels / groups, window.side, window.side});
    return graph.convolution(
        maps, {.affine = affine, .window = window, .groups = groups, .activation = Activation::relu});
  };
  const auto connect_fully = [&](Value rows, const char* module) {
    const Affine affine = weight_and_bias(module, {kFeatureWidth, rows.channels});
    return graph.linear(rows, {.parts = {affine}, .activation = Activation::relu});
  };

  Value x = convolve(graph.pictures(), "conv1", 96, {.side = 11, .stride = 4});
  x = graph.max_pool(x, kPool);
  x = graph.local_response_norm(x, kNorm);

  x = convolve(x, "conv2", 256, {.side = 5, .padding = 2}, kHalves);
  x = graph.max_pool(x, kPool);
  x = graph.local_response_norm(x, kNorm);

  x = convolve(x, "conv3", 384, {.side = 3, .padding = 1});
  x = convolve(x, "conv4", 384, {.side = 3, .padding = 1}, kHalves);
  x = convolve(x, "conv5", 256, {.side = 3, .padding = 1}, kHalves);
  x = graph.max_pool(x, kPool);

  x = graph.flatten(x);
  x = connect_fully(x, "fc6");
  if (variant.layer != "fc6") connect_fully(x, "fc7");
  return graph;
}

}  // namespace

extern Family caffenet_family() {
  return {.name = "caffenet", .feature_layers = {"fc7", "fc6"}, .describe = describe_caffenet};
}

}  // namespace lupi
