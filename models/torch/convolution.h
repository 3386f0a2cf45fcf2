#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "models/torch/weights.h"

namespace lupi {

enum class Activation { none, relu, gelu };

struct Filters {
  at::Tensor weight;  ///< outputs x inputs x height x width
  at::Tensor bias;

  /// NAME.weight and NAME.bias, for `side` x `side` filters.
  static Filters read(const Weights& weights, const std::string& name, std::int64_t outputs, std::int64_t inputs,
                      std::int64_t side = 1);

  /// The filters whose outputs are these times `factors`.
  Filters scaled(const at::Tensor& factors) const;
};

struct ConvolutionOptions {
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t groups = 1;
  Activation activation = Activation::none;
  bool residual = false;  ///< Adds to a given tensor before the activation.

  std::int64_t output_extent(std::int64_t input, std::int64_t side) const {
    return (input + 2 * padding - side) / stride + 1;
  }
};

/// Writes the convolution of a float32 tensor into another. Both are on the CPU, with channels last.
using PackedConvolution = std::function<void(const at::Tensor& in, const at::Tensor& out)>;

/// The bias must outlive the result, which is empty in a build without oneDNN.
PackedConvolution pack_convolution(const Filters& filters, const ConvolutionOptions& options);

/// A convolution fused with its bias, residual sum and activation. A linear layer is the 1 x 1 case.
/// In float32 on the CPU it runs on packed weights; anywhere else it is LibTorch's own.
class Convolution {
 public:
  Convolution(const Weights& weights, const Filters& filters, const ConvolutionOptions& options);

  /// Tensors are images x channels x height x width, stored channels last. `residual` is overwritten.
  at::Tensor operator()(const at::Tensor& input, const at::Tensor& residual = {}) const;

  /// The linear layer on the last axis of a tensor.
  at::Tensor linear(const at::Tensor& input, const at::Tensor& residual = {}) const;

 private:
  at::Tensor run_in_torch(const at::Tensor& input, const at::Tensor& residual) const;

  ConvolutionOptions options_;
  std::int64_t outputs_;
  std::int64_t side_;
  Filters filters_;
  PackedConvolution packed_;
};

}  // namespace lupi
