#include "models/torch/stored_weights.h"

#include <ATen/ops/empty.h>
#include <fmt/ranges.h>

#include "core/text.h"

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
  return is_head || name.ends_with("num_batches_tracked") || name.ends_with("mask_token") ||
         name.ends_with("position_ids");
}

}  // namespace

const SafetensorsFile::Entry& StoredWeights::use(const layers::Parameter& parameter) {
  const SafetensorsFile::Entry& entry = file_.entry(parameter.name);
  if (without_ones(entry.shape) != without_ones(parameter.shape)) {
    fail("{}: tensor '{}' has shape {}, and this architecture needs {}", file_.file().path().string(),
         parameter.name, entry.shape, parameter.shape);
  }
  used_.insert(parameter.name);
  return entry;
}

at::Tensor StoredWeights::read(const layers::Parameter& parameter) {
  const SafetensorsFile::Entry& entry = use(parameter);
  const at::Tensor tensor = at::empty(parameter.shape, at::dtype(stored_type(entry.type)));
  file_.file().read(entry.offset, std::span(static_cast<char*>(tensor.data_ptr()), entry.size));
  return tensor.to(at::kFloat);
}

RowReader StoredWeights::row_reader(const layers::Parameter& matrix) {
  const SafetensorsFile::Entry& entry = use(matrix);
  const auto file = std::make_shared<const InputFile>(file_.file().path());

  return [file, matrix, start = entry.offset, type = stored_type(entry.type)](const at::Tensor& numbers) {
    const at::Tensor rows = at::empty({numbers.numel(), matrix.shape.back()}, at::dtype(type));
    for (std::int64_t i = 0; i < numbers.numel(); ++i) {
      const auto number = numbers[i].item<std::int64_t>();
      if (number >= matrix.shape.front())
        fail("{}: tensor '{}' has no row {}", file->path().string(), matrix.name, number);

      const at::Tensor row = rows[i];
      file->read(start + number * row.nbytes(), std::span(static_cast<char*>(row.data_ptr()), row.nbytes()));
    }
    return rows.to(at::kFloat);
  };
}

void StoredWeights::require_all_used(const std::string& network, const layers::Graph& graph) const {
  Strings unused;
  for (const auto& [name, entry] : file_.entries()) {
    if (!used_.contains(name) && !graph.leaves_unused(name) && !is_beside_features(name)) unused.push_back(name);
  }
  if (unused.empty()) return;

  fail(
      "{}: {} does not use the tensor '{}'{}, so these are another network's weights; save that network with "
      "torch.export.save, and give it as exported:weights=FILE",
      file_.file().path().string(), network, unused[0],
      unused.size() > 1 ? fmt::format(" and {} more", unused.size() - 1) : "");
}

}  // namespace lupi
