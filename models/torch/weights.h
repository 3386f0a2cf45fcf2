#pragma once

#include <ATen/core/Tensor.h>

#include <string>

#include "core/safetensors.h"
#include "models/network.h"

namespace lupi {

/// A checkpoint, and the device and type that its network runs with.
class Weights {
 public:
  explicit Weights(const NetworkOptions& options);

  bool has(const std::string& name) const { return file_.entries().contains(name); }

  /// In float32 on the CPU. A tensor may have more or fewer axes of size one than `shape`; one extent may be -1.
  at::Tensor read(const std::string& name, at::IntArrayRef shape) const;

  /// A tensor moved to the network's device and type.
  at::Tensor place(const at::Tensor& tensor) const { return tensor.to(placement_); }
  const at::TensorOptions& placement() const { return placement_; }

 private:
  SafetensorsFile file_;
  at::TensorOptions placement_;
};

}  // namespace lupi
