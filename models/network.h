#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/network_config.h"

namespace lupi {

/// The type that a network computes in.
enum class Precision { float32, bf16, fp16 };

/// Where a network runs, and in which type.
struct Placement {
  std::string device = "cpu";  ///< Or cuda.
  Precision precision = Precision::float32;
};

/// A network with its weights. It runs on the calling thread, and several threads may run it at once.
class Network {
 public:
  virtual ~Network() = default;

  /// `pixels` holds square images, channels last and normalised. Returns their features, one after another.
  virtual std::vector<float> run(std::span<const float> pixels, int side) const = 0;
};

/// A network of a family that lupi describes.
struct NetworkSource {
  std::string name;  ///< For errors.
  std::string family;
  NetworkConfig config;
  std::filesystem::path weights;  ///< A safetensors file.
  int picture_side = 0;
  std::string layer{};  ///< Where the feature is taken; empty for the family's default.
};

// The first call to either of these loads LibTorch.

std::unique_ptr<Network> load_network(const NetworkSource& source, const Placement& placement);

/// From a .pt2 file, which torch.export.save writes.
std::unique_ptr<Network> load_exported_network(const std::filesystem::path& path, const Placement& placement);

/// Throws unless LibTorch can use this device.
void require_device(const std::string& device);

}  // namespace lupi
