#include <ATen/ops/max_pool2d.h>

#include <optional>

#include "core/error.h"
#include "models/torch/architecture.h"

namespace lupi {
namespace {

/// A convolution without bias, with the batch norm that follows it folded in.
Filters fold_norm(const Weights& weights, const std::string& convolution, const std::string& norm,
                  std::int64_t outputs, std::int64_t inputs, std::int64_t side) {
  const auto part = [&](const char* name) { return weights.read(norm + name, {outputs}); };
  const Filters centred{weights.read(convolution + ".weight", {outputs, inputs, side, side}),
                        part(".running_mean").neg()};
  const Filters folded = centred.scaled(part(".weight").mul(part(".running_var").add(1e-5).rsqrt()));
  return {folded.weight, folded.bias.add(part(".bias"))};
}

class ResidualBlock {
 public:
  ResidualBlock(const Weights& weights, const std::string& name, bool bottleneck, std::int64_t inputs,
                std::int64_t width, std::int64_t stride) {
    const std::int64_t outputs = bottleneck ? 4 * width : width;
    if (inputs != outputs) {
      shortcut_.emplace(weights,
                        fold_norm(weights, name + ".downsample.0", name + ".downsample.1", outputs, inputs, 1),
                        ConvolutionOptions{.stride = stride});
    }
    const auto add = [&](std::int64_t to, std::int64_t side, std::int64_t step, bool last) {
      const std::string number = std::to_string(layers_.size() + 1);
      layers_.emplace_back(weights,
                           fold_norm(weights, name + ".conv" + number, name + ".bn" + number, to, inputs, side),
                           ConvolutionOptions{step, side / 2, 1, Activation::relu, last});
      inputs = to;
    };
    if (bottleneck) add(width, 1, 1, false);
    add(width, 3, stride, false);
    add(outputs, bottleneck ? 1 : 3, 1, true);
  }

  at::Tensor operator()(const at::Tensor& input) const {
    at::Tensor x = input;
    for (std::size_t i = 0; i + 1 < layers_.size(); ++i) x = layers_[i](x);
    return layers_.back()(x, shortcut_ ? (*shortcut_)(input) : input);
  }

 private:
  std::vector<Convolution> layers_;
  std::optional<Convolution> shortcut_;
};

/// ResNet (He et al. 2016), from the tensor names that timm and torchvision share. The checkpoint gives the depth.
class ResNet final : public Forward {
 public:
  ResNet(const Weights& weights, bool bottleneck)
      : stem_(weights, fold_norm(weights, "conv1", "bn1", 64, 3, 7), {2, 3, 1, Activation::relu}) {
    std::int64_t inputs = 64;
    for (int stage = 0; stage < 4; ++stage) {
      const std::int64_t width = 64L << stage;
      const auto name = [&](int block) { return fmt::format("layer{}.{}", stage + 1, block); };
      for (int block = 0; block == 0 || weights.has(name(block) + ".conv1.weight"); ++block) {
        (stage < 2 ? early_ : late_)
            .emplace_back(weights, name(block), bottleneck, inputs, width, block == 0 && stage > 0 ? 2 : 1);
        inputs = bottleneck ? 4 * width : width;
      }
    }
  }

  at::Tensor operator()(const at::Tensor& images) const override {
    const at::Tensor middle = image_by_image(
        images, [&](const at::Tensor& image) { return run(early_, at::max_pool2d(stem_(image), 3, 2, 1)); });
    return run(late_, middle).mean({2, 3});
  }

 private:
  static at::Tensor run(const std::vector<ResidualBlock>& blocks, at::Tensor x) {
    for (const ResidualBlock& block : blocks) x = block(x);
    return x;
  }

  Convolution stem_;
  std::vector<ResidualBlock> early_;
  std::vector<ResidualBlock> late_;
};

}  // namespace

std::unique_ptr<Forward> make_resnet(const Weights& weights, const NetworkOptions& options) {
  return std::make_unique<ResNet>(weights, options.architecture == "resnet50");
}

}  // namespace lupi
