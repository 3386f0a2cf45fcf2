#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "models/layers/graph.h"
#include "models/network.h"

namespace lupi {

class TorchBackend;
struct ExportedModel;

/// Maps a batch of images to a row of features each.
class Forward {
 public:
  virtual ~Forward() = default;
  virtual at::Tensor operator()(const at::Tensor& images) const = 0;
};

/// Runs a graph with a back end's kernels. The back end is not needed afterwards.
std::unique_ptr<Forward> compile_graph(const layers::Graph& graph, const TorchBackend& backend);

/// Runs an exported model, operator by operator.
std::unique_ptr<Forward> compile_exported(const ExportedModel& model, const at::TensorOptions& placement);

}  // namespace lupi
