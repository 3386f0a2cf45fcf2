#include <cstring>

#include "models/torch/convolution.h"
#include "models/torch/winograd.h"

namespace lupi {
namespace {

using Tag = dnnl::memory::format_tag;

dnnl::memory::desc floats(const dnnl::memory::dims& size, Tag layout) {
  return {size, dnnl::memory::data_type::f32, layout};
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
        const dnnl::memory::dims out{in[0], outputs, options.output_extent(in[2], side),
                                     options.output_extent(in[3], side)};
        const dnnl::memory::dims padding(2, options.padding);
        return dnnl::convolution_forward::primitive_desc(
            cpu_engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
            floats(in, Tag::nhwc), floats(shape, Tag::any), floats({outputs}, Tag::a), floats(out, Tag::nhwc),
            {options.stride, options.stride}, padding, padding, attributes);
      });
}

}  // namespace

PackedConvolution pack_convolution(const Filters& filters, const ConvolutionOptions& options) {
  const std::int64_t outputs = filters.weight.size(0);
  const std::int64_t inputs = filters.weight.size(1);
  if (filters.weight.size(2) != 3 || options.stride != 1 || options.padding != 1 || options.groups != 1 ||
      options.activation == Activation::gelu || inputs % Winograd::kChannelStep != 0 ||
      outputs % Winograd::kChannelStep != 0) {
    return [direct = std::shared_ptr(direct_convolution(filters, options))](const at::Tensor& in,
                                                                            const at::Tensor& out) {
      direct->run(in.sizes().vec(), in.data_ptr<float>(), out.data_ptr<float>());
    };
  }
  const auto winograd =
      std::make_shared<Winograd>(filters.weight.permute({2, 3, 1, 0}).contiguous().data_ptr<float>(),
                                 filters.bias.data_ptr<float>(), inputs, outputs);
  return [=](const at::Tensor& in, const at::Tensor& out) {
    winograd->run({in.size(0), in.size(2), in.size(3)}, in.data_ptr<float>(), out.data_ptr<float>(),
                  options.residual, options.activation == Activation::relu);
  };
}

}  // namespace lupi
