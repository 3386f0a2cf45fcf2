#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace lupi {

struct ExportedModel;

struct NetworkOptions {
  std::string architecture;
  std::filesystem::path weights;  ///< A safetensors file; for the architecture `exported`, a .pt2 file.
  std::string layer{};
  std::string precision = "float32";  ///< Or bf16, or fp16.
  std::string device = "cpu";         ///< Or cuda.
};

/// A network with its weights. It runs on the calling thread, and several threads may run it at once.
class Network {
 public:
  virtual ~Network() = default;

  /// `pixels` holds square images, channels last and normalised. Returns their features, one after another.
  virtual std::vector<float> run(std::span<const float> pixels, int side) const = 0;
};

/// Loads LibTorch on the first call.
std::unique_ptr<Network> load_network(const NetworkOptions& options);

/// Throws unless LibTorch can use this device.
void require_device(const std::string& device);

/// What the LibTorch module exports, under the name `lupi_torch_module`.
struct TorchModule {
  std::unique_ptr<Network> (*load)(const NetworkOptions&, const ExportedModel*);
  void (*require_device)(const std::string&);
};

}  // namespace lupi
