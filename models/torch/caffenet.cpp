#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/max_pool2d.h>

#include "models/torch/architecture.h"

namespace lupi {
namespace {

/// CaffeNet (Jia et al. 2014): AlexNet with pooling before local response normalisation. Tensors have the names of
/// Caffe's layers.
class CaffeNet final : public Forward {
 public:
  CaffeNet(const Weights& weights, const NetworkOptions& options)
      : head_(weights, Filters::read(weights, "fc6", FullyConnected::kWidth, 256L * 6 * 6), "fc7", options) {
    constexpr Activation kRelu = Activation::relu;
    layers_.emplace_back(weights, Filters::read(weights, "conv1", 96, 3, 11), ConvolutionOptions{4, 0, 1, kRelu});
    layers_.emplace_back(weights, Filters::read(weights, "conv2", 256, 48, 5), ConvolutionOptions{1, 2, 2, kRelu});
    layers_.emplace_back(weights, Filters::read(weights, "conv3", 384, 256, 3), ConvolutionOptions{1, 1, 1, kRelu});
    layers_.emplace_back(weights, Filters::read(weights, "conv4", 384, 192, 3), ConvolutionOptions{1, 1, 2, kRelu});
    layers_.emplace_back(weights, Filters::read(weights, "conv5", 256, 192, 3), ConvolutionOptions{1, 1, 2, kRelu});
  }

  at::Tensor operator()(const at::Tensor& images) const override {
    at::Tensor x = normalise(pool(layers_[0](images)));
    x = normalise(pool(layers_[1](x)));
    return head_(pool(layers_[4](layers_[3](layers_[2](x)))));
  }

 private:
  static at::Tensor pool(const at::Tensor& x) { return at::max_pool2d(x, 3, 2); }

  /// x / (1 + 1e-4 * mean of x^2 over five neighbouring channels)^0.75
  static at::Tensor normalise(const at::Tensor& x) {
    const at::Tensor squares = x.to(at::kFloat).square().permute({0, 2, 3, 1}).contiguous();
    const at::Tensor means = at::avg_pool2d(squares, {1, 5}, {1, 1}, {0, 2}).permute({0, 3, 1, 2});
    return x.mul(means.mul(1e-4).add(1).pow(-0.75).to(x.scalar_type()));
  }

  std::vector<Convolution> layers_;
  FullyConnected head_;
};

}  // namespace

std::unique_ptr<Forward> make_caffenet(const Weights& weights, const NetworkOptions& options) {
  return std::make_unique<CaffeNet>(weights, options);
}

}  // namespace lupi
