#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "models/layers/layers.h"

namespace lupi {

/// Gives the rows of a matrix that a list of numbers names, in float32 on the CPU. Several threads may call it at
/// once.
using RowReader = std::function<at::Tensor(const at::Tensor& numbers)>;

/// The tensors that a network's layers name.
class Weights {
 public:
  virtual ~Weights() = default;

  /// In float32 on the CPU, with the parameter's shape.
  virtual at::Tensor read(const layers::Parameter& parameter) = 0;

  /// For a matrix of which few rows are ever needed. The reader may outlive this.
  virtual RowReader row_reader(const layers::Parameter& matrix) = 0;
};

}  // namespace lupi
