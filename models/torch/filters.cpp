#include "models/torch/filters.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

namespace lupi {
namespace {

/// The filters whose outputs are these times `factors`.
Filters scaled(const Filters& filters, const at::Tensor& factors) {
  return {.weight = filters.weight.mul(factors.view({-1, 1, 1, 1})), .bias = filters.bias.mul(factors)};
}

Filters followed_by_norm(const Filters& filters, const layers::BatchNorm& norm, Weights& weights) {
  const at::Tensor inverse_deviation = weights.read(norm.variance).add(norm.epsilon).rsqrt();
  const Filters centred{.weight = filters.weight, .bias = filters.bias.sub(weights.read(norm.mean))};
  const Filters rescaled = scaled(centred, weights.read(norm.weight).mul(inverse_deviation));
  return {.weight = rescaled.weight, .bias = rescaled.bias.add(weights.read(norm.bias))};
}

Filters fold(const layers::Affine& affine, layers::Extent side, Weights& weights) {
  const layers::Extent outputs = affine.weight.shape.front();
  Filters filters{.weight = weights.read(affine.weight).view({outputs, -1, side, side}),
                  .bias = affine.bias ? weights.read(*affine.bias) : at::zeros({outputs})};

  if (affine.norm) filters = followed_by_norm(filters, *affine.norm, weights);
  if (affine.scale) filters = scaled(filters, weights.read(*affine.scale));
  return filters;
}

}  // namespace

Filters folded_filters(const layers::Convolution& layer, Weights& weights) {
  return fold(layer.affine, layer.window.side, weights);
}

Filters folded_filters(const layers::Linear& layer, Weights& weights) {
  // Joining would copy the weights, and VGG's fc6 has 400 MB of them.
  if (layer.parts.size() == 1) return fold(layer.parts.front(), 1, weights);

  std::vector<at::Tensor> matrices;
  std::vector<at::Tensor> biases;
  for (const layers::Affine& part : layer.parts) {
    const Filters filters = fold(part, 1, weights);
    matrices.push_back(filters.weight);
    biases.push_back(filters.bias);
  }
  return {.weight = at::cat(matrices), .bias = at::cat(biases)};
}

}  // namespace lupi
