#include <ATen/ops/layer_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/upsample_bicubic2d.h>

#include "core/error.h"
#include "models/torch/architecture.h"

namespace lupi {
namespace {

constexpr std::int64_t kTokenWidth = 384;
constexpr std::int64_t kHeads = 6;
constexpr std::int64_t kPatch = 14;
constexpr std::int64_t kStoredGrid = 37;
constexpr std::int64_t kGrid = 224 / kPatch;

class LayerNorm {
 public:
  LayerNorm(const Weights& weights, const std::string& name)
      : scale_(weights.place(weights.read(name + ".weight", {kTokenWidth}))),
        shift_(weights.place(weights.read(name + ".bias", {kTokenWidth}))) {}

  at::Tensor operator()(const at::Tensor& x) const {
    return at::layer_norm(x, {kTokenWidth}, scale_, shift_, 1e-6);
  }

 private:
  at::Tensor scale_;
  at::Tensor shift_;
};

class TransformerBlock {
 public:
  TransformerBlock(const Weights& weights, const std::string& name)
      : before_attention_(weights, name + "norm1"),
        before_mlp_(weights, name + "norm2"),
        project_(weights, queries_keys_values(weights, name + "attention.attention."), {}),
        merge_(weights, layer_scaled(weights, name + "attention.output.dense", name + "layer_scale1", kTokenWidth),
               {.residual = true}),
        widen_(weights, Filters::read(weights, name + "mlp.fc1", 4 * kTokenWidth, kTokenWidth),
               {.activation = Activation::gelu}),
        narrow_(weights, layer_scaled(weights, name + "mlp.fc2", name + "layer_scale2", 4 * kTokenWidth),
                {.residual = true}) {}

  /// Computes the first `kept` tokens only.
  at::Tensor operator()(const at::Tensor& tokens, std::int64_t kept) const {
    const std::int64_t images = tokens.size(0);
    const at::Tensor heads = project_.linear(before_attention_(tokens))
                                 .view({images, -1, 3, kHeads, kTokenWidth / kHeads})
                                 .permute({2, 0, 3, 1, 4});
    const at::Tensor attended = at::scaled_dot_product_attention(heads[0].narrow(2, 0, kept), heads[1], heads[2]);
    const at::Tensor x =
        merge_.linear(attended.transpose(1, 2).reshape({images, kept, kTokenWidth}), tokens.narrow(1, 0, kept));
    return narrow_.linear(widen_.linear(before_mlp_(x)), x);
  }

 private:
  static Filters queries_keys_values(const Weights& weights, const std::string& prefix) {
    const auto part = [&](const char* name) {
      return Filters::read(weights, prefix + name, kTokenWidth, kTokenWidth);
    };
    const std::array parts{part("query"), part("key"), part("value")};
    return {at::cat({parts[0].weight, parts[1].weight, parts[2].weight}),
            at::cat({parts[0].bias, parts[1].bias, parts[2].bias})};
  }

  static Filters layer_scaled(const Weights& weights, const std::string& name, const std::string& scale,
                              std::int64_t inputs) {
    return Filters::read(weights, name, kTokenWidth, inputs)
        .scaled(weights.read(scale + ".lambda1", {kTokenWidth}));
  }

  LayerNorm before_attention_;
  LayerNorm before_mlp_;
  Convolution project_;
  Convolution merge_;
  Convolution widen_;
  Convolution narrow_;
};

/// DINOv2 ViT-S/14 (Oquab et al. 2024), from transformers' tensor names.
class Dinov2 final : public Forward {
 public:
  explicit Dinov2(const Weights& weights)
      : patches_(weights, Filters::read(weights, "embeddings.patch_embeddings.projection", kTokenWidth, 3, kPatch),
                 {.stride = kPatch}),
        last_norm_(weights, "layernorm") {
    const at::Tensor positions =
        weights.read("embeddings.position_embeddings", {1 + kStoredGrid * kStoredGrid, kTokenWidth});
    const at::Tensor grid = positions.slice(0, 1).t().reshape({1, kTokenWidth, kStoredGrid, kStoredGrid});
    positions_ = weights.place(as_tokens(at::upsample_bicubic2d(grid, {kGrid, kGrid}, false)).contiguous());
    class_token_ = weights.place(weights.read("embeddings.cls_token", {1, 1, kTokenWidth}).add(positions[0]));
    for (int i = 0; i < 12; ++i) blocks_.emplace_back(weights, fmt::format("encoder.layer.{}.", i));
  }

  at::Tensor operator()(const at::Tensor& images) const override {
    return image_by_image(images, [&](const at::Tensor& batch) {
      at::Tensor x =
          at::cat({class_token_.expand({batch.size(0), -1, -1}), as_tokens(patches_(batch)).add(positions_)}, 1);
      for (const TransformerBlock& block : blocks_) x = block(x, &block == &blocks_.back() ? 1 : x.size(1));
      return last_norm_(x.squeeze(1));
    });
  }

 private:
  static at::Tensor as_tokens(const at::Tensor& maps) { return maps.flatten(2).transpose(1, 2); }

  Convolution patches_;
  LayerNorm last_norm_;
  at::Tensor positions_;
  at::Tensor class_token_;
  std::vector<TransformerBlock> blocks_;
};

}  // namespace

std::unique_ptr<Forward> make_dinov2(const Weights& weights, const NetworkOptions& /*options*/) {
  return std::make_unique<Dinov2>(weights);
}

}  // namespace lupi
