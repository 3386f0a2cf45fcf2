// Checks a device with nothing but LibTorch: every checkpoint's network, and a small one of each other family, on
// seeded weights, against the CPU in float32.
//
// usage: lupi_check_networks [cuda|cpu]

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cosine_similarity.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>

#include <chrono>
#include <future>

#include "core/error.h"
#include "models/checkpoints.h"
#include "models/family.h"
#include "models/torch/backend.h"
#include "models/torch/runner.h"

namespace lupi {
namespace {

struct PrecisionCheck {
  const char* name;
  Precision precision;
  double least_cosine;
};

constexpr std::array kPrecisionChecks{
    PrecisionCheck{.name = "float32", .precision = Precision::float32, .least_cosine = 0.99999},
    PrecisionCheck{.name = "bf16", .precision = Precision::bf16, .least_cosine = 0.99},
    PrecisionCheck{.name = "fp16", .precision = Precision::fp16, .least_cosine = 0.99}};

constexpr int kImagesInGpuBatch = 32;

/// Random weights, of sizes under which activations neither vanish nor overflow.
class SeededWeights final : public Weights {
 public:
  at::Tensor read(const layers::Parameter& parameter) override {
    at::manual_seed(std::hash<std::string>()(parameter.name));
    const bool is_weight = parameter.name.ends_with("weight");

    if (is_weight && parameter.shape.size() > 1) {
      // He's initialisation, with variance 2 / inputs. A uniform number in an interval of one has variance 1 / 12.
      const at::Tensor uniform = at::rand(parameter.shape).sub_(0.5);
      const auto inputs = static_cast<double>(uniform[0].numel());
      return uniform.mul_(std::sqrt(2 * 12 / inputs));
    }

    const bool is_near_one = is_weight || parameter.name.ends_with("var");
    return is_near_one ? at::rand(parameter.shape).add_(0.5) : at::randn(parameter.shape).mul_(0.1);
  }

  /// Each row is seeded by its number, so that the matrix is never held.
  RowReader row_reader(const layers::Parameter& matrix) override {
    const at::Tensor frequencies = read({.name = matrix.name, .shape = {matrix.shape.back()}});
    return [frequencies](const at::Tensor& numbers) { return numbers.unsqueeze(1).mul(frequencies).sin(); };
  }
};

struct CheckedNetwork {
  std::string name;
  layers::Graph graph;
};

/// Small networks of the families that have no checkpoint in the registry.
std::vector<CheckedNetwork> small_networks() {
  constexpr layers::Extent kSide = 224;
  const NetworkConfig transformer{{{"hidden_act", "gelu"},
                                   {"hidden_size", 64},
                                   {"image_size", 448},
                                   {"intermediate_size", 128},
                                   {"layer_norm_eps", 1e-6},
                                   {"mlp_ratio", 4},
                                   {"num_attention_heads", 2},
                                   {"num_hidden_layers", 2},
                                   {"num_register_tokens", 4},
                                   {"patch_size", 16},
                                   {"qkv_bias", true},
                                   {"use_swiglu_ffn", true}}};
  const NetworkConfig resnet{{{"depths/0", 2},
                              {"depths/1", 2},
                              {"embedding_size", 32},
                              {"hidden_act", "relu"},
                              {"hidden_sizes/0", 64},
                              {"hidden_sizes/1", 128},
                              {"layer_type", "bottleneck"}}};
  const std::map<std::string, NetworkConfig> configs{{"clip", {{{"vision_config/num_hidden_layers", 2}}}},
                                                     {"dinov2_with_registers", transformer},
                                                     {"resnet", resnet},
                                                     {"vit", transformer}};

  std::vector<CheckedNetwork> networks;
  networks.reserve(configs.size());
  for (const auto& [family, config] : configs)
    networks.push_back(
        {.name = family, .graph = family_named(family).describe({.config = config, .picture_side = kSide})});
  return networks;
}

std::vector<CheckedNetwork> checked_networks() {
  // These tensors give a ResNet two blocks in each stage.
  const auto has_tensor = [](const std::string& name) { return name.ends_with(".1.conv1.weight"); };

  std::vector<CheckedNetwork> networks;
  for (const Checkpoint& checkpoint : checkpoints()) {
    if (checkpoint.name == "siglip-base") continue;  // It has the layers of siglip2-base.
    const Family& family = family_named(checkpoint.family);
    const NetworkVariant variant{
        .config = checkpoint.config, .picture_side = checkpoint.preprocessing.crop, .has_tensor = has_tensor};
    networks.push_back({.name = checkpoint.name, .graph = family.describe(variant)});
    if (checkpoint.has_text_side())
      networks.push_back({.name = checkpoint.name + " text", .graph = family.describe_text(checkpoint.config)});
  }

  std::ranges::move(small_networks(), std::back_inserter(networks));
  return networks;
}

/// Runs the network on a batch of seeded pictures, or of seeded texts if it is a text tower.
std::function<std::vector<float>()> seeded_run(const layers::Graph& graph, const Placement& placement, int count) {
  SeededWeights weights;
  const std::shared_ptr<Network> network = make_network(placement, [&](const at::TensorOptions& options) {
    return compile_graph(graph, TorchBackend(weights, options));
  });
  at::manual_seed(0);

  if (const auto* const embedding = std::get_if<layers::WordTokens>(&graph.nodes().front().layer)) {
    const std::int64_t length = embedding->positions.shape.front();
    const at::Tensor ids = at::randint(embedding->words.shape.front(), {count, length}, at::kLong);
    return [=] { return network->run_on_tokens(std::span(ids.data_ptr<std::int64_t>(), ids.numel()), length); };
  }

  const auto side = static_cast<int>(graph.pictures().side);
  const at::Tensor pixels = at::randn({count, side, side, 3});
  return [=] { return network->run(std::span(pixels.data_ptr<float>(), pixels.numel()), side); };
}

struct TimedFeatures {
  at::Tensor rows;
  double images_per_second = 0;
};

/// The features of a batch of seeded images, from each of two threads that run at once.
TimedFeatures seeded_features(const layers::Graph& graph, const Placement& placement, int images) {
  const auto run = seeded_run(graph, placement, images);
  if (placement.device != "cpu") run();  // A GPU's first run loads its kernels.

  const auto start = std::chrono::steady_clock::now();
  auto other_thread = std::async(std::launch::async, run);
  const std::vector<float> first = run();
  const std::vector<float> second = other_thread.get();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  return {.rows = at::cat({at::tensor(first), at::tensor(second)}).view({2L * images, graph.feature_width()}),
          .images_per_second = 2 * images / elapsed.count()};
}

/// Prints a line for each precision, and returns the number of those that differ from the CPU.
int count_differences(const CheckedNetwork& network, const std::string& device) {
  const int images = device == "cpu" ? 1 : kImagesInGpuBatch;
  const at::Tensor expected = seeded_features(network.graph, Placement(), images).rows;
  // Most CPUs emulate half precision, slowly, so there it is checked on one network only.
  const bool checks_half_precision = device != "cpu" || network.name == checkpoints().front().name;

  int differences = 0;
  for (const PrecisionCheck& check : kPrecisionChecks) {
    if (check.precision != Precision::float32 && !checks_half_precision) continue;
    const TimedFeatures found =
        seeded_features(network.graph, {.device = device, .precision = check.precision}, images);
    const auto cosine = at::cosine_similarity(found.rows, expected).min().item<double>();
    const bool is_close = cosine >= check.least_cosine;

    fmt::print("{:<21} {:<8} cosine {:.6f} {:>7.0f} images/s  {}\n", network.name, check.name, cosine,
               found.images_per_second, is_close ? "ok" : "DIFFERS");
    if (!is_close) ++differences;
  }
  return differences;
}

}  // namespace
}  // namespace lupi

int main(int argc, char** argv) {
  try {
    const std::string device = argc > 1 ? argv[1] : "cuda";
    lupi::check_device(device);

    int differences = 0;
    for (const lupi::CheckedNetwork& network : lupi::checked_networks())
      differences += lupi::count_differences(network, device);
    return differences == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return 1;
  }
}
