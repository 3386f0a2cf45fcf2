#include "models/torch/backend.h"

#include <ATen/ops/_upsample_bicubic2d_aa.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/upsample_bicubic2d.h>

namespace lupi {
namespace {

/// The kernel of a layer that takes no residual.
template <class Function>
Kernel unary_kernel(const Function& function) {
  return [function](const at::Tensor& input, const at::Tensor& /*residual*/) { return function(input); };
}

// Between images x channels x height x width and images x height x width x channels. Neither moves any values.
at::Tensor channels_to_last_axis(const at::Tensor& maps) { return maps.permute({0, 2, 3, 1}); }
at::Tensor channels_to_second_axis(const at::Tensor& maps) { return maps.permute({0, 3, 1, 2}); }

at::Tensor maps_as_tokens(const at::Tensor& maps) { return maps.flatten(2).transpose(1, 2); }

/// Tokens or rows as the pixels of one image, which is one pixel high.
at::Tensor rows_as_maps(const at::Tensor& rows) {
  return rows.defined() ? channels_to_second_axis(rows.reshape({1, 1, -1, rows.size(-1)})) : rows;
}

/// May overwrite `x`.
at::Tensor activate(const at::Tensor& x, layers::Activation activation) {
  using enum layers::Activation;
  if (activation == relu) return x.relu_();
  if (activation == gelu) return at::gelu(x);
  if (activation == gelu_tanh) return at::gelu(x, "tanh");
  if (activation == quick_gelu) return x.mul(x.mul(layers::kQuickGeluSlope).sigmoid());
  return x;
}

}  // namespace

Kernel TorchBackend::compile(const layers::Layer& layer, bool has_residual) const {
  return std::visit(
      [&]<class Kind>(const Kind& known) {
        if constexpr (std::is_same_v<Kind, layers::Convolution> || std::is_same_v<Kind, layers::Linear>) {
          return kernel(known, has_residual);
        } else {
          return kernel(known);
        }
      },
      layer);
}

Kernel TorchBackend::convolution(const Filters& filters, const ConvolutionOptions& options) const {
  const at::Tensor weight = filters.weight.to(placement_).contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor bias = filters.bias.to(placement_);

  return [=](const at::Tensor& input, const at::Tensor& residual) {
    at::Tensor output = at::conv2d(input, weight, bias, options.window.stride, options.window.padding,
                                   /*dilation=*/1, options.groups);
    if (options.has_residual) output.add_(residual);
    return activate(output, options.activation);
  };
}

Kernel TorchBackend::kernel(const layers::Convolution& layer, bool has_residual) const {
  return convolution(folded_filters(layer, weights_), {.window = layer.window,
                                                       .groups = layer.groups,
                                                       .activation = layer.activation,
                                                       .has_residual = has_residual});
}

Kernel TorchBackend::kernel(const layers::Linear& layer, bool has_residual) const {
  const Kernel pointwise =
      convolution(folded_filters(layer, weights_), {.activation = layer.activation, .has_residual = has_residual});

  return [pointwise](const at::Tensor& input, const at::Tensor& residual) {
    const at::Tensor maps = pointwise(rows_as_maps(input), rows_as_maps(residual));
    std::vector<std::int64_t> shape = input.sizes().vec();
    shape.back() = maps.size(1);
    return channels_to_last_axis(maps).reshape(shape);
  };
}

Kernel TorchBackend::kernel(const layers::LayerNorm& layer) const {
  const at::Tensor weight = weights_.read(layer.weight).to(placement_);
  const at::Tensor bias = weights_.read(layer.bias).to(placement_);
  const double epsilon = layer.epsilon;
  return unary_kernel(
      [=](const at::Tensor& x) { return at::layer_norm(x, weight.sizes(), weight, bias, epsilon); });
}

Kernel TorchBackend::kernel(const layers::PatchTokens& layer) const {
  const layers::Extent stored_side = layer.stored_side;
  const at::Tensor of_patches = weights_.read(layer.positions).slice(0, -stored_side * stored_side);
  const at::Tensor stored_maps = of_patches.t().reshape({1, -1, stored_side, stored_side});
  const std::array size{layer.side, layer.side};
  const at::Tensor resized = layer.antialiases
                                 ? at::_upsample_bicubic2d_aa(stored_maps, size, /*align_corners=*/false)
                                 : at::upsample_bicubic2d(stored_maps, size, /*align_corners=*/false);
  const at::Tensor positions = maps_as_tokens(resized).contiguous().to(placement_);

  return unary_kernel([positions](const at::Tensor& maps) { return maps_as_tokens(maps).add(positions); });
}

Kernel TorchBackend::kernel(const layers::WordTokens& layer) const {
  const RowReader words = weights_.row_reader(layer.words);
  const at::Tensor positions = weights_.read(layer.positions);

  return unary_kernel([words, positions, placement = placement_](const at::Tensor& ids) {
    const at::Tensor tokens = words(ids.flatten()).view({ids.size(0), ids.size(1), -1});
    return tokens.add(positions).to(placement);
  });
}

Kernel TorchBackend::kernel(const layers::ClassToken& layer) const {
  at::Tensor learned = weights_.read(layer.token).view({1, -1});
  if (layer.positions) learned = learned.add(weights_.read(*layer.positions)[0]);
  if (layer.registers) learned = at::cat({learned, weights_.read(*layer.registers)});
  learned = learned.unsqueeze(0).to(placement_);

  return unary_kernel([learned](const at::Tensor& tokens) {
    const at::Tensor for_each_image = learned.expand({tokens.size(0), -1, -1});
    return at::cat({for_each_image, tokens}, 1);
  });
}

Kernel TorchBackend::kernel(const layers::LocalResponseNorm& layer) {
  return unary_kernel([layer](const at::Tensor& maps) {
    // In float32, because the squares overflow fp16. With the channels last, a pool along rows averages them.
    const at::Tensor squares = channels_to_last_axis(maps.to(at::kFloat).square()).contiguous();
    const at::Tensor means = at::avg_pool2d(squares, {1, layer.neighbours}, {1, 1}, {0, layer.neighbours / 2});
    const at::Tensor factors = channels_to_second_axis(means).mul(layer.alpha).add(1).pow(-layer.beta);
    return maps.mul(factors.to(maps.scalar_type()));
  });
}

Kernel TorchBackend::kernel(const layers::Attention& layer) {
  return unary_kernel([layer](const at::Tensor& input) {
    const std::int64_t images = input.size(0);
    const std::int64_t tokens = input.size(1);
    const std::int64_t kept = layer.first_token_only ? 1 : tokens;
    const std::int64_t first_key = layer.first_token_is_probe ? 1 : 0;

    // Each of the three is images x heads x tokens x channels of a head.
    const at::Tensor parts = input.view({images, tokens, 3, layer.heads, -1}).permute({2, 0, 3, 1, 4});
    const at::Tensor queries = parts[0].narrow(2, 0, kept);
    const at::Tensor keys = parts[1].slice(2, first_key);
    const at::Tensor values = parts[2].slice(2, first_key);

    const at::Tensor attended = at::scaled_dot_product_attention(queries, keys, values);
    return attended.transpose(1, 2).reshape({images, kept, -1});
  });
}

Kernel TorchBackend::kernel(const layers::MaxPool& layer) {
  return unary_kernel([window = layer.window](const at::Tensor& maps) {
    return at::max_pool2d(maps, window.side, window.stride, window.padding);
  });
}

Kernel TorchBackend::kernel(const layers::GlobalAveragePool& /*layer*/) {
  return unary_kernel([](const at::Tensor& maps) { return maps.mean({2, 3}); });
}

Kernel TorchBackend::kernel(const layers::Flatten& /*layer*/) {
  return unary_kernel([](const at::Tensor& maps) { return maps.clone(at::MemoryFormat::Contiguous).flatten(1); });
}

Kernel TorchBackend::kernel(const layers::SwiGlu& /*layer*/) {
  return unary_kernel([](const at::Tensor& tokens) {
    const std::vector<at::Tensor> halves = tokens.chunk(2, -1);
    return at::silu(halves[0]).mul(halves[1]);
  });
}

Kernel TorchBackend::kernel(const layers::FirstToken& /*layer*/) {
  return unary_kernel([](const at::Tensor& tokens) { return tokens.narrow(1, 0, 1).clone(); });
}

Kernel TorchBackend::kernel(const layers::LastToken& /*layer*/) {
  return unary_kernel([](const at::Tensor& tokens) { return tokens.narrow(1, -1, 1).clone(); });
}

}  // namespace lupi
