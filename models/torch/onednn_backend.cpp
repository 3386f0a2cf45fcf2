#include "models/torch/onednn_backend.h"

#include <ATen/ops/empty.h>

#include <cstring>

#include "models/torch/winograd.h"

namespace lupi {
namespace {

using layers::Activation;
using Tag = dnnl::memory::format_tag;

/// Writes the convolution of one tensor into another, or adds it if the layer has a residual. Both are channels
/// last.
using PackedConvolution = std::function<void(const at::Tensor& input, const at::Tensor& output)>;

dnnl::memory::desc floats(const dnnl::memory::dims& size, Tag layout) {
  return {size, dnnl::memory::data_type::f32, layout};
}

dnnl::primitive_attr fused_operations(const ConvolutionOptions& options) {
  dnnl::post_ops after;
  if (options.has_residual) after.append_sum();
  if (options.activation == Activation::relu) after.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  if (options.activation == Activation::gelu) after.append_eltwise(dnnl::algorithm::eltwise_gelu_erf, 0, 0);
  if (options.activation == Activation::gelu_tanh) after.append_eltwise(dnnl::algorithm::eltwise_gelu_tanh, 0, 0);
  if (options.activation == Activation::quick_gelu)
    after.append_eltwise(dnnl::algorithm::eltwise_swish, layers::kQuickGeluSlope, 0);

  dnnl::primitive_attr attributes = shared_primitive_attributes();
  attributes.set_post_ops(after);
  return attributes;
}

PackedConvolution direct_convolution(const Filters& filters, const ConvolutionOptions& options) {
  const std::int64_t outputs = filters.weight.size(0);
  dnnl::memory::dims shape = filters.weight.sizes().vec();
  if (options.groups > 1) {  // oneDNN gives the groups an axis of their own.
    shape[0] /= options.groups;
    shape.insert(shape.begin(), options.groups);
  }
  const dnnl::memory plain(floats(shape, options.groups > 1 ? Tag::goihw : Tag::oihw), cpu_engine());
  std::memcpy(plain.get_data_handle(), filters.weight.contiguous().data_ptr(), filters.weight.nbytes());

  const auto describe = [=](const dnnl::memory::dims& in) {
    const layers::Window& window = options.window;
    const dnnl::memory::dims out{in[0], outputs, window.output_extent(in[2]), window.output_extent(in[3])};
    const dnnl::memory::dims strides(2, window.stride);
    const dnnl::memory::dims padding(2, window.padding);
    return dnnl::convolution_forward::primitive_desc(
        cpu_engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
        floats(in, Tag::nhwc), floats(shape, Tag::any), floats({outputs}, Tag::a), floats(out, Tag::nhwc), strides,
        padding, padding, fused_operations(options));
  };

  const auto operation = std::make_shared<PackedOperation>(plain, describe);
  return [operation, bias = filters.bias](const at::Tensor& input, const at::Tensor& output) {
    operation->run(input.sizes().vec(), input.data_ptr<float>(), bias.data_ptr<float>(), output.data_ptr<float>());
  };
}

bool suits_winograd(const Filters& filters, const ConvolutionOptions& options) {
  const layers::Window& window = options.window;
  const bool has_window = window.side == 3 && window.stride == 1 && window.padding == 1 && options.groups == 1;
  const bool has_channels =
      filters.weight.size(0) % Winograd::kChannelStep == 0 && filters.weight.size(1) % Winograd::kChannelStep == 0;
  const bool has_activation = options.activation == Activation::none || options.activation == Activation::relu;
  return has_window && has_channels && has_activation;
}

PackedConvolution winograd_convolution(const Filters& filters, const ConvolutionOptions& options) {
  const at::Tensor taps_first = filters.weight.permute({2, 3, 1, 0}).contiguous();
  const auto winograd =
      std::make_shared<Winograd>(taps_first.data_ptr<float>(), filters.weight.size(1), filters.weight.size(0));

  return [winograd, options, bias = filters.bias](const at::Tensor& input, const at::Tensor& output) {
    const Winograd::Size size{.images = input.size(0), .height = input.size(2), .width = input.size(3)};
    const Winograd::Finish finish{.bias = bias.data_ptr<float>(),
                                  .adds_to_output = options.has_residual,
                                  .relu = options.activation == Activation::relu};
    winograd->run(size, input.data_ptr<float>(), output.data_ptr<float>(), finish);
  };
}

}  // namespace

Kernel OneDnnBackend::convolution(const Filters& filters, const ConvolutionOptions& options) const {
  const std::int64_t outputs = filters.weight.size(0);
  const PackedConvolution convolve = suits_winograd(filters, options) ? winograd_convolution(filters, options)
                                                                      : direct_convolution(filters, options);

  return [convolve, options, outputs](const at::Tensor& input, const at::Tensor& residual) {
    constexpr auto kLayout = at::MemoryFormat::ChannelsLast;
    const std::int64_t height = options.window.output_extent(input.size(2));
    const std::int64_t width = options.window.output_extent(input.size(3));

    at::Tensor output = options.has_residual
                            ? residual.contiguous(kLayout)
                            : at::empty({input.size(0), outputs, height, width}, input.options(), kLayout);
    convolve(input.contiguous(kLayout), output);
    return output;
  };
}

}  // namespace lupi
