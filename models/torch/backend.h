#pragma once

#include <functional>

#include "models/torch/filters.h"

namespace lupi {

/// A layer with its weights, ready to run on any number of threads. `residual` is undefined unless the layer's node
/// has one, and the kernel may overwrite it. The result shares no memory with `input`. Maps are stored channels
/// last.
using Kernel = std::function<at::Tensor(const at::Tensor& input, const at::Tensor& residual)>;

/// How filters are applied.
struct ConvolutionOptions {
  layers::Window window{};
  layers::Extent groups = 1;
  layers::Activation activation = layers::Activation::none;
  bool has_residual = false;
};

/// The plain back end: every layer in LibTorch's own operators, on any device and in any precision. A faster back
/// end derives from it, and replaces the kernels that it can better.
class TorchBackend {
 public:
  TorchBackend(Weights& weights, const at::TensorOptions& placement) : weights_(weights), placement_(placement) {}
  virtual ~TorchBackend() = default;

  virtual Kernel compile(const layers::Layer& layer, bool has_residual) const;

 protected:
  /// Serves convolutions and linear layers alike.
  virtual Kernel convolution(const Filters& filters, const ConvolutionOptions& options) const;

 private:
  // One for each kind of layer. A layer that is added to the set without one here is a compile error.
  Kernel kernel(const layers::Convolution& layer, bool has_residual) const;
  Kernel kernel(const layers::Linear& layer, bool has_residual) const;
  Kernel kernel(const layers::LayerNorm& layer) const;
  Kernel kernel(const layers::PatchTokens& layer) const;
  Kernel kernel(const layers::WordTokens& layer) const;
  Kernel kernel(const layers::ClassToken& layer) const;
  static Kernel kernel(const layers::LocalResponseNorm& layer);
  static Kernel kernel(const layers::Attention& layer);
  static Kernel kernel(const layers::MaxPool& layer);
  static Kernel kernel(const layers::GlobalAveragePool& layer);
  static Kernel kernel(const layers::Flatten& layer);
  static Kernel kernel(const layers::SwiGlu& layer);
  static Kernel kernel(const layers::FirstToken& layer);
  static Kernel kernel(const layers::LastToken& layer);

  Weights& weights_;
  at::TensorOptions placement_;
};

}  // namespace lupi
