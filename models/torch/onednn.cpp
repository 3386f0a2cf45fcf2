#include "models/torch/onednn.h"

namespace lupi {
namespace {

dnnl::stream& thread_stream() {
  thread_local dnnl::stream stream(cpu_engine());
  return stream;
}

void* thread_scratch(const dnnl::memory::desc& needed) {
  thread_local dnnl::memory scratch;
  if (needed.get_size() == 0) return nullptr;
  if (!scratch || scratch.get_desc().get_size() < needed.get_size()) scratch = dnnl::memory(needed, cpu_engine());
  return scratch.get_data_handle();
}

}  // namespace

const dnnl::engine& cpu_engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

dnnl::primitive_attr shared_primitive_attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

PackedOperation::PackedOperation(dnnl::memory weights, Describe describe)
    : describe_(std::move(describe)), plain_weights_(std::move(weights)) {}

const PackedOperation::Compiled& PackedOperation::compiled(const dnnl::memory::dims& size) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = compiled_.find(size); found != compiled_.end()) return found->second;

  const dnnl::primitive_desc description = describe_(size);

  // Start from weights that are already in the layout needed, or else from any that are at hand.
  dnnl::memory source = plain_weights_;
  for (const auto& [other_size, other] : compiled_) {
    if (!source || other.weights.get_desc() == description.weights_desc()) source = other.weights;
  }

  dnnl::memory packed = source;
  if (source.get_desc() != description.weights_desc()) {
    packed = dnnl::memory(description.weights_desc(), cpu_engine());
    dnnl::reorder(source, packed).execute(thread_stream(), source, packed);
  }
  plain_weights_ = {};

  compiled_[size] = {.description = description, .primitive = dnnl::primitive(description), .weights = packed};
  return compiled_[size];
}

void PackedOperation::run(const dnnl::memory::dims& size, const float* input, const float* bias,
                          float* output) const {
  const auto& [description, primitive, weights] = compiled(size);
  const auto wrap = [](const dnnl::memory::desc& layout, const void* data) {
    return dnnl::memory(layout, cpu_engine(), const_cast<void*>(data));
  };
  std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, wrap(description.src_desc(), input)},
      {DNNL_ARG_WEIGHTS, weights},
      {DNNL_ARG_DST, wrap(description.dst_desc(), output)},
      {DNNL_ARG_SCRATCHPAD, wrap(description.scratchpad_desc(), thread_scratch(description.scratchpad_desc()))}};
  if (bias != nullptr) arguments[DNNL_ARG_BIAS] = wrap(description.weights_desc(1), bias);

  primitive.execute(thread_stream(), arguments);
  thread_stream().wait();
}

}  // namespace lupi
