#pragma once

#include "models/network.h"

namespace lupi {

class SafetensorsFile;
struct ExportedModel;

namespace layers {
class Graph;
}

/// What the LibTorch module exports, under the name `lupi_torch_module`. It knows layers, and no family.
struct TorchModule {
  /// `name` is the network's, for errors.
  std::unique_ptr<Network> (*load_graph)(const layers::Graph&, const SafetensorsFile& weights,
                                         const std::string& name, const Placement&);
  std::unique_ptr<Network> (*load_exported)(const ExportedModel&, const Placement&);
  std::unique_ptr<Tokenizer> (*load_tokenizer)(const TokenizerSource&);
  void (*require_device)(const std::string&);
};

}  // namespace lupi
