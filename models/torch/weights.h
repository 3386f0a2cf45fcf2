#pragma once

#include <ATen/ATen.h>

#include <string>

#include "models/network.h"

namespace lupi {

/// The device and type that a network runs with.
at::TensorOptions placement_of(const NetworkOptions& options);

/// A network's tensors by name.
class Weights {
 public:
  explicit Weights(const NetworkOptions& options) : placement_(placement_of(options)) {}
  virtual ~Weights() = default;

  virtual bool has(const std::string& name) const = 0;
  /// In float32 on the CPU.
  virtual at::Tensor read(const std::string& name, at::IntArrayRef shape) const = 0;

  /// A tensor moved to the network's device and type.
  at::Tensor place(const at::Tensor& tensor) const { return tensor.to(placement_); }

 private:
  at::TensorOptions placement_;
};

}  // namespace lupi
