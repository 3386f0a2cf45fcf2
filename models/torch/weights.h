#pragma once

#include <ATen/core/Tensor.h>

#include "models/layers/layers.h"

namespace lupi {

/// The tensors that a network's layers name.
class Weights {
 public:
  virtual ~Weights() = default;

  /// In float32 on the CPU, with the parameter's shape.
  virtual at::Tensor read(const layers::Parameter& parameter) = 0;
};

}  // namespace lupi
