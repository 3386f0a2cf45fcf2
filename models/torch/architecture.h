#pragma once

#include <ATen/ops/cat.h>

#include <memory>

#include "models/torch/convolution.h"

namespace lupi {

/// Maps a batch of images to a row of features each.
class Forward {
 public:
  virtual ~Forward() = default;
  virtual at::Tensor operator()(const at::Tensor& images) const = 0;
};

std::unique_ptr<Forward> make_caffenet(const Weights& weights, const NetworkOptions& options);
std::unique_ptr<Forward> make_dinov2(const Weights& weights, const NetworkOptions& options);
std::unique_ptr<Forward> make_exported(const ExportedModel& model, const NetworkOptions& options);
std::unique_ptr<Forward> make_resnet(const Weights& weights, const NetworkOptions& options);
std::unique_ptr<Forward> make_vgg(const Weights& weights, const NetworkOptions& options);

/// Runs layers with large activations on one image at a time, so that they stay in a CPU's cache.
template <class Layers>
at::Tensor image_by_image(const at::Tensor& images, const Layers& layers) {
  if (!images.is_cpu()) return layers(images);
  std::vector<at::Tensor> results;
  for (const at::Tensor& image : images.split(1)) results.push_back(layers(image));
  return at::cat(results);
}

/// The fully connected layers that end VGG and CaffeNet: fc6, and fc7 unless the feature is fc6.
class FullyConnected {
 public:
  FullyConnected(const Weights& weights, const Filters& fc6, const std::string& fc7,
                 const NetworkOptions& options) {
    const ConvolutionOptions relu{.activation = Activation::relu};
    layers_.emplace_back(weights, Filters{fc6.weight.view({kWidth, -1, 1, 1}), fc6.bias}, relu);
    if (options.layer != "fc6") layers_.emplace_back(weights, Filters::read(weights, fc7, kWidth, kWidth), relu);
  }

  at::Tensor operator()(const at::Tensor& maps) const {
    at::Tensor x = maps.flatten(1);
    for (const Convolution& layer : layers_) x = layer.linear(x);
    return x;
  }

  static constexpr std::int64_t kWidth = 4096;

 private:
  std::vector<Convolution> layers_;
};

}  // namespace lupi
