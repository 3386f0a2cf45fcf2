// Runs the nodes of a graph in their order, each with its kernel.

#include <ATen/ops/cat.h>

#include "models/torch/backend.h"
#include "models/torch/forward.h"

namespace lupi {
namespace {

class CompiledGraph final : public Forward {
 public:
  CompiledGraph(const layers::Graph& graph, const TorchBackend& backend)
      : large_steps_(graph.large_nodes()), last_reader_(graph.nodes().size() + 1) {
    for (const layers::Node& node : graph.nodes()) {
      last_reader_[node.input] = steps_.size();
      if (node.residual) last_reader_[*node.residual] = steps_.size();
      steps_.push_back({.kernel = backend.compile(node.layer, node.residual.has_value()),
                        .input = node.input,
                        .residual = node.residual});
    }
  }

  at::Tensor operator()(const at::Tensor& images) const override {
    if (!images.is_cpu() || large_steps_ == 0) return run(images, 0, steps_.size()).flatten(1);

    // Large activations stay in a CPU's cache if they are those of one image. The later layers take the whole
    // batch, so that their weights are read once for all of it.
    std::vector<at::Tensor> results;
    for (const at::Tensor& image : images.split(1)) results.push_back(run(image, 0, large_steps_));
    return run(at::cat(results), large_steps_, steps_.size()).flatten(1);
  }

 private:
  struct Step {
    Kernel kernel;
    std::size_t input = 0;
    std::optional<std::size_t> residual;
  };

  /// Computes the value numbered `last` from that numbered `first`. Each value is released once it has been read
  /// for the last time.
  at::Tensor run(const at::Tensor& start, std::size_t first, std::size_t last) const {
    std::vector<at::Tensor> values(last + 1);
    values[first] = start;

    for (std::size_t i = first; i < last; ++i) {
      const Step& step = steps_[i];
      at::Tensor residual;
      if (step.residual)
        residual = may_overwrite_residual(i) ? values[*step.residual] : values[*step.residual].clone();

      values[i + 1] = step.kernel(values[step.input], residual);

      if (last_reader_[step.input] == i) values[step.input].reset();
      if (step.residual && last_reader_[*step.residual] == i) values[*step.residual].reset();
    }
    return values[last];
  }

  /// Whether nothing else needs a step's residual. Value 0, the pictures, belongs to the caller.
  bool may_overwrite_residual(std::size_t step) const {
    const std::size_t residual = *steps_[step].residual;
    return last_reader_[residual] == step && residual != steps_[step].input && residual != 0;
  }

  std::vector<Step> steps_;
  std::size_t large_steps_;
  std::vector<std::size_t> last_reader_;  ///< For each value, the last step that reads it.
};

}  // namespace

std::unique_ptr<Forward> compile_graph(const layers::Graph& graph, const TorchBackend& backend) {
  return std::make_unique<CompiledGraph>(graph, backend);
}

}  // namespace lupi
