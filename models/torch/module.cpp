// The module that is loaded when a network has to run: networks from files.

#include <fmt/ranges.h>

#include <set>

#include "core/safetensors.h"
#include "core/text.h"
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

/// Whether a tensor has no part in the features, whatever the network: it belongs to a layer that comes after them,
/// or serves only in training.
bool is_beside_features(const std::string& name) {
  constexpr std::array kHeadStarts{"fc", "last_linear", "logit", "pooler", "pre_logits", "project"};
  const std::string module = lower(name.substr(0, name.find('.')));
  const bool is_head =
      module.find("head") != std::string::npos || module.find("classif") != std::string::npos ||
      std::ranges::any_of(kHeadStarts, [&](const char* start) { return module.starts_with(start); });
  return is_head || name.ends_with("num_batches_tracked") || name.ends_with("mask_token");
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
    used_.insert(name);
    const at::Tensor tensor = at::empty(shape, at::dtype(stored_type(entry.type)));
    file_.file().read(entry.offset, std::span(static_cast<char*>(tensor.data_ptr()), entry.size));
    return tensor.to(at::kFloat);
  }

  /// A relative of an architecture can have all of its tensors and more, as SE-ResNet has ResNet's.
  void require_all_used(const std::string& architecture) const {
    Strings unused;
    for (const auto& [name, entry] : file_.entries()) {
      if (!used_.contains(name) && !is_beside_features(name)) unused.push_back(name);
    }
    if (unused.empty()) return;
    fail(
        "{}: {} does not use the tensor '{}'{}, so these are another network's weights; save that network with "
        "torch.export.save, and give it as exported:weights=FILE",
        file_.file().path().string(), architecture, unused[0],
        unused.size() > 1 ? fmt::format(" and {} more", unused.size() - 1) : "");
  }

 private:
  SafetensorsFile file_;
  mutable std::set<std::string> used_;
};

std::unique_ptr<Forward> load_checkpoint(const NetworkOptions& options) {
  const Checkpoint checkpoint(options);
  std::unique_ptr<Forward> forward = make_forward(checkpoint, options);
  checkpoint.require_all_used(options.architecture);
  return forward;
}

std::unique_ptr<Network> load(const NetworkOptions& options, const ExportedModel* exported) {
  return make_network(
      options, [&] { return exported != nullptr ? make_exported(*exported, options) : load_checkpoint(options); });
}

}  // namespace
}  // namespace lupi

extern "C" const lupi::TorchModule lupi_torch_module{lupi::load, lupi::check_device};
