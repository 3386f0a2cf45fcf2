#include <ATen/ops/max_pool2d.h>

#include "core/error.h"
#include "models/torch/architecture.h"

namespace lupi {
namespace {

/// VGG-16 (Simonyan and Zisserman 2015), from timm's or torchvision's tensor names.
class Vgg final : public Forward {
 public:
  Vgg(const Weights& weights, const NetworkOptions& options, bool timm)
      : head_(weights,
              timm ? Filters::read(weights, "pre_logits.fc1", FullyConnected::kWidth, 512, 7)
                   : Filters::read(weights, "classifier.0", FullyConnected::kWidth, 512L * 7 * 7),
              timm ? "pre_logits.fc2" : "classifier.3", options) {
    std::int64_t inputs = 3;
    int index = 0;  // Activations and pools have numbers too.
    for (const auto& [depth, width] : {std::pair{2, 64}, {2, 128}, {3, 256}, {3, 512}, {3, 512}}) {
      auto& stage = stages_.emplace_back();
      for (int i = 0; i < depth; ++i, index += 2, inputs = width) {
        stage.emplace_back(weights, Filters::read(weights, fmt::format("features.{}", index), width, inputs, 3),
                           ConvolutionOptions{.padding = 1, .activation = Activation::relu});
      }
      ++index;
    }
  }

  at::Tensor operator()(const at::Tensor& images) const override {
    return head_(run(image_by_image(images, [&](const at::Tensor& image) { return run(image, 0, 3); }), 3, 5));
  }

 private:
  at::Tensor run(at::Tensor x, int first, int last) const {
    for (int stage = first; stage < last; ++stage) {
      for (const Convolution& layer : stages_[stage]) x = layer(x);
      x = at::max_pool2d(x, 2);
    }
    return x;
  }

  std::vector<std::vector<Convolution>> stages_;
  FullyConnected head_;
};

}  // namespace

std::unique_ptr<Forward> make_vgg(const Weights& weights, const NetworkOptions& options) {
  return std::make_unique<Vgg>(weights, options, !weights.has("classifier.0.weight"));
}

}  // namespace lupi
