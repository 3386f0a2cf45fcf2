#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/network_config.h"
#include "models/tokenizer.h"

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

  /// For a text tower: `ids` holds texts of `length` tokens each. Returns their features, one after another.
  virtual std::vector<float> run_on_tokens(std::span<const std::int64_t> ids, std::int64_t length) const = 0;
};

/// A network of a family that lupi describes.
struct NetworkSource {
  std::string name;  ///< For errors.
  std::string family;
  NetworkConfig config;
  std::filesystem::path weights{};  ///< A safetensors file.
  int picture_side = 0;
  std::string layer{};  ///< Where the feature is taken; empty for the family's default.
};

/// What reads texts into the space of a network's pictures.
struct TextSide {
  std::unique_ptr<Tokenizer> tokenizer;
  std::unique_ptr<Network> tower;
};

/// A safetensors file that runs in place of the source's weights on pictures, with this metadata. It lacks the
/// tensors of any other tower.
std::string encode_picture_weights(const NetworkSource& source, const std::map<std::string, std::string>& metadata);

// The first call to any of these loads LibTorch.

std::unique_ptr<Network> load_network(const NetworkSource& source, const Placement& placement);

std::unique_ptr<Tokenizer> load_tokenizer(const TokenizerSource& source);

/// The family must have a text tower. Its word embeddings stay in the file, and are read as texts need them.
TextSide load_text_side(const NetworkSource& source, const std::filesystem::path& tokenizer, TokenizerStyle style,
                        const Placement& placement);

/// From a .pt2 file, which torch.export.save writes.
std::unique_ptr<Network> load_exported_network(const std::filesystem::path& path, const Placement& placement);

/// Throws unless LibTorch can use this device.
void require_device(const std::string& device);

}  // namespace lupi
