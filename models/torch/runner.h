#pragma once

#include <functional>

#include "models/torch/architecture.h"

namespace lupi {

/// Throws unless LibTorch can use this device.
void check_device(const std::string& device);

/// The architecture that the options name.
std::unique_ptr<Forward> make_forward(const Weights& weights, const NetworkOptions& options);

/// Wraps what `build` returns for callers that know nothing of LibTorch.
std::unique_ptr<Network> make_network(const NetworkOptions& options,
                                      const std::function<std::unique_ptr<Forward>()>& build);

}  // namespace lupi
