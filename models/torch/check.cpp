// Checks a device with nothing but LibTorch: every checkpoint's network, on seeded weights, against the CPU in
// float32.
//
// usage: lupi_check_networks [cuda|cpu]

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cosine_similarity.h>
#include <ATen/ops/rand.h>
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

std::unique_ptr<Network> seeded_network(const Checkpoint& checkpoint, const Placement& placement) {
  // These tensors give a ResNet two blocks in each stage.
  const auto has_tensor = [](const std::string& name) { return name.ends_with(".1.conv1.weight"); };
  const layers::Graph graph = family_named(checkpoint.family)
                                  .describe({.config = checkpoint.config,
                                             .picture_side = checkpoint.preprocessing.crop,
                                             .has_tensor = has_tensor});

  SeededWeights weights;
  return make_network(placement, [&](const at::TensorOptions& options) {
    return compile_graph(graph, TorchBackend(weights, options));
  });
}

struct TimedFeatures {
  at::Tensor rows;
  double images_per_second = 0;
};

/// The features of a batch of seeded images, from each of two threads that run at once.
TimedFeatures seeded_features(const Checkpoint& checkpoint, const Placement& placement, int images) {
  const std::unique_ptr<Network> network = seeded_network(checkpoint, placement);
  const int side = checkpoint.preprocessing.crop;
  at::manual_seed(0);
  const at::Tensor pixels = at::randn({images, side, side, 3});
  const auto run = [&] { return network->run(std::span(pixels.data_ptr<float>(), pixels.numel()), side); };
  if (placement.device != "cpu") run();  // A GPU's first run loads its kernels.

  const auto start = std::chrono::steady_clock::now();
  auto other_thread = std::async(std::launch::async, run);
  const std::vector<float> first = run();
  const std::vector<float> second = other_thread.get();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  return {.rows = at::cat({at::tensor(first), at::tensor(second)}).view({2L * images, checkpoint.feature_width()}),
          .images_per_second = 2 * images / elapsed.count()};
}

/// Prints a line for each precision, and returns the number of those that differ from the CPU.
int count_differences(const Checkpoint& checkpoint, const std::string& device) {
  const int images = device == "cpu" ? 1 : kImagesInGpuBatch;
  const at::Tensor expected = seeded_features(checkpoint, Placement(), images).rows;
  // Most CPUs emulate half precision, slowly, so there it is checked on one network only.
  const bool checks_half_precision = device != "cpu" || checkpoint.name == checkpoints().front().name;

  int differences = 0;
  for (const PrecisionCheck& check : kPrecisionChecks) {
    if (check.precision != Precision::float32 && !checks_half_precision) continue;
    const TimedFeatures found =
        seeded_features(checkpoint, {.device = device, .precision = check.precision}, images);
    const auto cosine = at::cosine_similarity(found.rows, expected).min().item<double>();
    const bool is_close = cosine >= check.least_cosine;

    fmt::print("{:<13} {:<8} cosine {:.6f} {:>7.0f} images/s  {}\n", checkpoint.name, check.name, cosine,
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
    for (const lupi::Checkpoint& checkpoint : lupi::checkpoints())
      differences += lupi::count_differences(checkpoint, device);
    return differences == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return 1;
  }
}
