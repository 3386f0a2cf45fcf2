// The entry points of the module that is loaded when a network has to run.

#include "models/torch/onednn_backend.h"
#include "models/torch/runner.h"
#include "models/torch/sentencepiece_tokenizer.h"
#include "models/torch/stored_weights.h"
#include "models/torch_module.h"

namespace lupi {
namespace {

std::unique_ptr<Network> load_graph(const layers::Graph& graph, const SafetensorsFile& file,
                                    const std::string& name, const Placement& placement) {
  StoredWeights weights(file);
  const bool is_tuned = placement.device == "cpu" && placement.precision == Precision::float32;
  std::unique_ptr<Network> network = make_network(placement, [&](const at::TensorOptions& options) {
    return is_tuned ? compile_graph(graph, OneDnnBackend(weights))
                    : compile_graph(graph, TorchBackend(weights, options));
  });

  weights.require_all_used(name, graph);
  return network;
}

std::unique_ptr<Network> load_exported(const ExportedModel& model, const Placement& placement) {
  return make_network(placement,
                      [&](const at::TensorOptions& options) { return compile_exported(model, options); });
}

}  // namespace
}  // namespace lupi

extern "C" const lupi::TorchModule lupi_torch_module{.load_graph = lupi::load_graph,
                                                     .load_exported = lupi::load_exported,
                                                     .load_tokenizer = lupi::load_sentencepiece,
                                                     .require_device = lupi::check_device};
