#pragma once

#include "models/torch/weights.h"

namespace lupi {

/// The tensors of a convolution, in float32 on the CPU. A linear layer is the case of 1 x 1 filters.
struct Filters {
  at::Tensor weight;  ///< outputs x inputs x height x width
  at::Tensor bias;
};

/// A layer's filters, with its batch norm and its scale folded in, so that they cost nothing when it runs.
Filters folded_filters(const layers::Convolution& layer, Weights& weights);
Filters folded_filters(const layers::Linear& layer, Weights& weights);

}  // namespace lupi
