#pragma once

#include <set>

#include "core/safetensors.h"
#include "models/layers/graph.h"
#include "models/torch/weights.h"

namespace lupi {

/// The weights in a safetensors file, which must outlive this.
class StoredWeights final : public Weights {
 public:
  explicit StoredWeights(const SafetensorsFile& file) : file_(file) {}

  at::Tensor read(const layers::Parameter& parameter) override;
  RowReader row_reader(const layers::Parameter& matrix) override;

  /// Throws if a tensor that would bear on the features has not been read. A relative of a network can have all of
  /// its tensors and more, as SE-ResNet has ResNet's.
  void require_all_used(const std::string& network, const layers::Graph& graph) const;

 private:
  /// Checks the tensor's shape, and counts it as used.
  const SafetensorsFile::Entry& use(const layers::Parameter& parameter);

  const SafetensorsFile& file_;
  std::set<std::string> used_;
};

}  // namespace lupi
