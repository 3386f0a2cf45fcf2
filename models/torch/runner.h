#pragma once

#include <functional>

#include "models/torch/forward.h"

namespace lupi {

/// Throws unless LibTorch can use this device.
void check_device(const std::string& device);

/// Makes a network's forward pass, for tensors with this device and type.
using BuildForward = std::function<std::unique_ptr<Forward>(const at::TensorOptions&)>;

/// Wraps what `build` returns for callers that know nothing of LibTorch.
std::unique_ptr<Network> make_network(const Placement& placement, const BuildForward& build);

}  // namespace lupi
