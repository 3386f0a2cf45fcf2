#include "models/network.h"

#include <dlfcn.h>

#include <deque>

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

layers::Graph picture_graph(const NetworkSource& source, const SafetensorsFile& weights) {
  return family_named(source.family)
      .describe({.config = source.config,
                 .picture_side = source.picture_side,
                 .layer = source.layer,
                 .has_tensor = [&](const std::string& name) { return weights.entries().contains(name); }});
}

}  // namespace

std::string encode_picture_weights(const NetworkSource& source, const Metadata& metadata) {
  const SafetensorsFile weights(source.weights);
  const layers::Graph graph = picture_graph(source, weights);
  // The very same file keeps its digest, and so the features that are cached under it.
  if (metadata.empty() && graph.unused_prefixes().empty()) return read_file(source.weights);

  std::deque<std::string> contents;
  std::vector<TensorBytes> tensors;
  for (const auto& [name, entry] : weights.entries()) {
    if (graph.leaves_unused(name)) continue;
    contents.push_back(weights.bytes(name));
    tensors.push_back({.name = name, .type = entry.type, .shape = entry.shape, .bytes = contents.back()});
  }
  return encode_safetensors(tensors, metadata);
}

std::unique_ptr<Network> load_network(const NetworkSource& source, const Placement& placement) {
  const SafetensorsFile weights(source.weights);
  return torch_module().load_graph(picture_graph(source, weights), weights, source.name, placement);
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
