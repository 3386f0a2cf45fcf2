#include "models/torch/convolution.h"

namespace lupi {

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
  if (filters_.bias.is_cpu() && filters_.bias.scalar_type() == at::kFloat)
    packed_ = pack_convolution({filters.weight, filters_.bias}, options);
  if (!packed_) filters_.weight = weights.place(filters.weight).contiguous(at::MemoryFormat::ChannelsLast);
}

at::Tensor Convolution::operator()(const at::Tensor& input, const at::Tensor& residual) const {
  if (!packed_) return run_in_torch(input, residual);
  constexpr auto kLayout = at::MemoryFormat::ChannelsLast;
  const at::Tensor in = input.contiguous(kLayout);
  at::Tensor out = options_.residual ? residual.contiguous(kLayout)
                                     : at::empty({in.size(0), outputs_, options_.output_extent(in.size(2), side_),
                                                  options_.output_extent(in.size(3), side_)},
                                                 in.options(), kLayout);
  packed_(in, out);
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
