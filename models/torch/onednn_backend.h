#pragma once

#include "models/torch/backend.h"

namespace lupi {

/// The tuned back end, for float32 on the CPU. Convolutions and linear layers run on weights that oneDNN has packed
/// once, fused with their bias, residual and activation. Most 3 x 3 convolutions use Winograd's algorithm.
class OneDnnBackend final : public TorchBackend {
 public:
  explicit OneDnnBackend(Weights& weights) : TorchBackend(weights, at::device(at::kCPU).dtype(at::kFloat)) {}

 protected:
  Kernel convolution(const Filters& filters, const ConvolutionOptions& options) const override;
};

}  // namespace lupi
