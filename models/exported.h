#pragma once

#include "core/json.h"
#include "core/safetensors.h"

namespace lupi {

/// A network as torch.export.save writes it: a graph of ATen operators in JSON, and raw tensors.
struct ExportedModel {
  struct Tensor {
    int type = 0;  ///< The archive's number for it.
    Shape sizes;
    Shape strides;
    std::int64_t offset = 0;
    std::shared_ptr<const std::string> storage;
  };

  std::string input{};
  std::string output{};
  int batch = 0;  ///< 0 if it takes any number of images.
  int side = 0;
  int width = 0;
  std::shared_ptr<const Json> nodes{};
  std::map<std::string, Tensor> tensors{};  ///< By their names in the graph.
};

/// Reads a .pt2 file. Pickled parts are never loaded.
ExportedModel read_exported(const fs::path& path, bool with_tensors);

}  // namespace lupi
