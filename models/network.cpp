#include "models/network.h"

#include <dlfcn.h>

#include "core/error.h"
#include "core/safetensors.h"
#include "models/exported.h"
#include "models/family.h"
#include "models/torch_module.h"

namespace lupi {
namespace {

const TorchModule& torch_module() {
  static const TorchModule* const module = [] {
    void* const library = ::dlopen("liblupi_torch.so", RTLD_LAZY | RTLD_LOCAL);
    void* const symbol = library != nullptr ? ::dlsym(library, "lupi_torch_module") : nullptr;
    if (symbol == nullptr) fail("cannot load LibTorch: {}", ::dlerror());
    return static_cast<const TorchModule*>(symbol);
  }();
  return *module;
}

}  // namespace

std::unique_ptr<Network> load_network(const NetworkSource& source, const Placement& placement) {
  const SafetensorsFile weights(source.weights);
  const NetworkVariant variant{
      .config = source.config,
      .picture_side = source.picture_side,
      .layer = source.layer,
      .has_tensor = [&](const std::string& name) { return weights.entries().contains(name); }};

  const layers::Graph graph = family_named(source.family).describe(variant);
  return torch_module().load_graph(graph, weights, source.name, placement);
}

std::unique_ptr<Tokenizer> load_tokenizer(const TokenizerSource& source) {
  return torch_module().load_tokenizer(source);
}

TextSide load_text_side(const NetworkSource& source, const fs::path& tokenizer, TokenizerStyle style,
                        const Placement& placement) {
  const layers::Graph graph = family_named(source.family).describe_text(source.config);
  const auto& embedding = std::get<layers::WordTokens>(graph.nodes().front().layer);
  const TokenizerSource tokens{.file = tokenizer, .style = style, .length = embedding.positions.shape.front()};

  return {.tokenizer = load_tokenizer(tokens),
          .tower = torch_module().load_graph(graph, SafetensorsFile(source.weights), source.name, placement)};
}

std::unique_ptr<Network> load_exported_network(const fs::path& path, const Placement& placement) {
  const ExportedModel model = read_exported(path, /*with_tensors=*/true);
  return torch_module().load_exported(model, placement);
}

void require_device(const std::string& device) {
  if (device != "cpu") torch_module().require_device(device);
}

}  // namespace lupi
