#include "models/torch/convolution.h"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>

namespace lupi {
namespace {

using Tag = dnnl::memory::format_tag;

dnnl::memory::desc floats(const dnnl::memory::dims& size, Tag layout) {
  return {size, dnnl::memory::data_type::f32, layout};
}

std::int64_t output_extent(std::int64_t input, std::int64_t side, const ConvolutionOptions& options) {
  return (input + 2 * options.padding - side) / options.stride + 1;
}

std::unique_ptr<PackedOperation> direct_convolution(const Filters& filters, const ConvolutionOptions& options) {
  const std::int64_t outputs = filters.weight.size(0);
  const std::int64_t side = filters.weight.size(2);
  dnnl::memory::dims shape = filters.weight.sizes().vec();
  if (options.groups > 1) {
    shape[0] /= options.groups;
    shape.insert(shape.begin(), options.groups);
  }
  const dnnl::memory plain(floats(shape, options.groups > 1 ? Tag::goihw : Tag::oihw), cpu_engine());
  std::memcpy(plain.get_data_handle(), filters.weight.contiguous().data_ptr(), filters.weight.nbytes());

  return std::make_unique<PackedOperation>(
      plain, filters.bias.data_ptr<float>(), [=](const dnnl::memory::dims& in) {
        dnnl::post_ops after;
        if (options.residual) after.append_sum();
        if (options.activation == Activation::relu) after.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
        if (options.activation == Activation::gelu) after.append_eltwise(dnnl::algorithm::eltwise_gelu_erf, 0, 0);
        dnnl::primitive_attr attributes = shared_primitive_attributes();
        attributes.set_post_ops(after);
        const dnnl::memory::dims out{in[0], outputs, output_extent(in[2], side, options),
                                     output_extent(in[3], side, options)};
        const dnnl::memory::dims padding(2, options.padding);
        return dnnl::convolution_forward::primitive_desc(
            cpu_engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
            floats(in, Tag::nhwc), floats(shape, Tag::any), floats({outputs}, Tag::a), floats(out, Tag::nhwc),
            {options.stride, options.stride}, padding, padding, attributes);
      });
}

}  // namespace

Filters Filters::read(const Weights& weights, const std::string& name, std::int64_t outputs, std::int64_t inputs,
                      std::int64_t side) {
  return {weights.read(name + ".weight", {outputs, inputs, side, side}), weights.read(name + ".bias", {outputs})};
}

Filters Filters::scaled(const at::Tensor& factors) const {
  return {weight.mul(factors.view({-1, 1, 1, 1})), bias.mul(factors)};
}

Convolution::Convolution(const Weights& weights, const Filters& filters, const ConvolutionOptions& options)
    : options_(options),
      outputs_(filters.weight.size(0)),
      side_(filters.weight.size(2)),
      filters_{{}, weights.place(filters.bias).contiguous()} {
  const std::int64_t inputs = filters.weight.size(1);
  if (!filters_.bias.is_cpu() || filters_.bias.scalar_type() != at::kFloat) {
    filters_.weight = weights.place(filters.weight).contiguous(at::MemoryFormat::ChannelsLast);
  } else if (side_ == 3 && options.stride == 1 && options.padding == 1 && options.groups == 1 &&
             options.activation != Activation::gelu && inputs % Winograd::kChannelStep == 0 &&
             outputs_ % Winograd::kChannelStep == 0) {
    winograd_ = std::make_unique<Winograd>(filters.weight.permute({2, 3, 1, 0}).contiguous().data_ptr<float>(),
                                           filters_.bias.data_ptr<float>(), inputs, outputs_);
  } else {
    direct_ = direct_convolution({filters.weight, filters_.bias}, options);
  }
}

at::Tensor Convolution::operator()(const at::Tensor& input, const at::Tensor& residual) const {
  if (filters_.weight.defined()) return run_in_torch(input, residual);
  constexpr auto kLayout = at::MemoryFormat::ChannelsLast;
  const at::Tensor in = input.contiguous(kLayout);
  at::Tensor out = options_.residual ? residual.contiguous(kLayout)
                                     : at::empty({in.size(0), outputs_, output_extent(in.size(2), side_, options_),
                                                  output_extent(in.size(3), side_, options_)},
                                                 in.options(), kLayout);
  if (winograd_) {
    winograd_->run({in.size(0), in.size(2), in.size(3)}, in.data_ptr<float>(), out.data_ptr<float>(),
                   options_.residual, options_.activation == Activation::relu);
  } else {
    direct_->run(in.sizes().vec(), in.data_ptr<float>(), out.data_ptr<float>());
  }
  return out;
}

at::Tensor Convolution::run_in_torch(const at::Tensor& input, const at::Tensor& residual) const {
  at::Tensor out =
      at::conv2d(input, filters_.weight, filters_.bias, options_.stride, options_.padding, 1, options_.groups);
  if (options_.residual) out.add_(residual);
  if (options_.activation == Activation::relu) out.relu_();
  return options_.activation == Activation::gelu ? at::gelu(out) : out;
}

at::Tensor Convolution::linear(const at::Tensor& input, const at::Tensor& residual) const {
  const auto as_image = [](const at::Tensor& rows) {
    return rows.defined() ? rows.reshape({1, 1, -1, rows.size(-1)}).permute({0, 3, 1, 2}) : rows;
  };
  std::vector<std::int64_t> shape = input.sizes().vec();
  shape.back() = outputs_;
  return (*this)(as_image(input), as_image(residual)).permute({0, 2, 3, 1}).reshape(shape);
}

}  // namespace lupi
