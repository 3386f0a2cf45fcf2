// The module that is loaded when a network has to run: networks from files.

#include <fmt/ranges.h>

#include "core/safetensors.h"
#include "models/torch/runner.h"

namespace lupi {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

at::ScalarType stored_type(const std::string& name) {
  if (name == "F32") return at::kFloat;
  if (name == "F16") return at::kHalf;
  if (name == "BF16") return at::kBFloat16;
  if (name == "F64") return at::kDouble;
  fail("weights of type {} are not supported", name);
}

/// A safetensors checkpoint. A tensor may have more or fewer axes of size one than the shape asked for.
class Checkpoint final : public Weights {
 public:
  explicit Checkpoint(const NetworkOptions& options) : Weights(options), file_(options.weights) {}

  bool has(const std::string& name) const override { return file_.entries().contains(name); }

  at::Tensor read(const std::string& name, at::IntArrayRef shape) const override {
    const SafetensorsFile::Entry& entry = file_.entry(name);
    if (without_ones(entry.shape) != without_ones(shape.vec())) {
      fail("{}: tensor '{}' has shape {}, and this architecture needs {}", file_.file().path().string(), name,
           entry.shape, shape.vec());
    }
    const at::Tensor tensor = at::empty(shape, at::dtype(stored_type(entry.type)));
    file_.file().read(entry.offset, std::span(static_cast<char*>(tensor.data_ptr()), entry.size));
    return tensor.to(at::kFloat);
  }

 private:
  SafetensorsFile file_;
};

std::unique_ptr<Network> load(const NetworkOptions& options, const ExportedModel* exported) {
  return make_network(options, [&] {
    return exported != nullptr ? make_exported(*exported, options) : make_forward(Checkpoint(options), options);
  });
}

}  // namespace
}  // namespace lupi

extern "C" const lupi::TorchModule lupi_torch_module{lupi::load, lupi::check_device};
