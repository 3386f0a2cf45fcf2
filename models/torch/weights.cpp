#include "models/torch/weights.h"

#include <ATen/ops/empty.h>
#include <fmt/ranges.h>

#include "core/error.h"

namespace lupi {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

at::ScalarType scalar_type(const std::string& name) {
  if (name == "F32" || name == "float32") return at::kFloat;
  if (name == "F16" || name == "fp16") return at::kHalf;
  if (name == "BF16" || name == "bf16") return at::kBFloat16;
  if (name == "F64") return at::kDouble;
  fail("weights of type {} are not supported", name);
}

}  // namespace

Weights::Weights(const NetworkOptions& options)
    : file_(options.weights), placement_(at::device(options.device).dtype(scalar_type(options.precision))) {}

at::Tensor Weights::read(const std::string& name, at::IntArrayRef shape) const {
  const SafetensorsFile::Entry& entry = file_.entry(name);
  if (!std::ranges::equal(without_ones(entry.shape), without_ones(shape.vec()),
                          [](auto found, auto wanted) { return wanted == -1 || found == wanted; })) {
    fail("{}: tensor '{}' has shape {}, and this architecture needs {}", file_.file().path().string(), name,
         entry.shape, shape.vec());
  }
  const at::Tensor tensor = at::empty(entry.shape, at::dtype(scalar_type(entry.type)));
  file_.file().read(entry.offset, std::span(static_cast<char*>(tensor.data_ptr()), entry.size));
  return tensor.to(at::kFloat).view(shape);
}

}  // namespace lupi
