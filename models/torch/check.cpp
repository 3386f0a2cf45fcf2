// Checks a device with nothing but LibTorch: every architecture, on seeded weights, against the CPU in float32.
//
// usage: lupi_check_networks [cuda|cpu]

#include <chrono>
#include <future>

#include "core/error.h"
#include "models/torch/runner.h"

namespace lupi {

PackedConvolution pack_convolution(const Filters& /*filters*/, const ConvolutionOptions& /*options*/) { return {}; }

namespace {

class SeededWeights final : public Weights {
 public:
  using Weights::Weights;

  /// A ResNet gets two blocks in each stage.
  bool has(const std::string& name) const override { return name.ends_with(".1.conv1.weight"); }

  at::Tensor read(const std::string& name, at::IntArrayRef shape) const override {
    at::manual_seed(std::hash<std::string>()(name));
    if (shape.size() < 4)
      return name.ends_with("weight") || name.ends_with("var") ? at::rand(shape).add_(0.5)
                                                               : at::randn(shape).mul_(0.1);
    return at::rand(shape).sub_(0.5).mul_(std::sqrt(24.0 / static_cast<double>(shape[1] * shape[2] * shape[3])));
  }
};

/// The features of seeded images, from two threads at once, and the images per second.
std::pair<at::Tensor, double> seeded_features(const NetworkOptions& options, int images) {
  const auto network = make_network(options, [&] { return make_forward(SeededWeights(options), options); });
  const int side = options.architecture == "caffenet" ? 227 : 224;
  at::manual_seed(0);
  const at::Tensor pixels = at::randn({images, side, side, 3});
  const auto run = [&] { return network->run(std::span(pixels.data_ptr<float>(), pixels.numel()), side); };
  if (options.device != "cpu") run();
  const auto start = std::chrono::steady_clock::now();
  auto other = std::async(std::launch::async, run);
  const std::array rows{run(), other.get()};
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {at::cat({at::tensor(rows[0]), at::tensor(rows[1])}).view({2L * images, -1}),
          2 * images / elapsed.count()};
}

bool agrees(const std::string& name, const std::string& device) {
  const int images = device == "cpu" ? 1 : 32;
  const at::Tensor expected = seeded_features({name, {}}, images).first;
  bool all = true;
  for (const std::string precision : {"float32", "bf16", "fp16"}) {
    if (device == "cpu" && precision != "float32" && name != "dinov2-small")
      continue;  // Most CPUs emulate them, slowly.
    const auto [rows, rate] = seeded_features({name, {}, "", precision, device}, images);
    const auto cosine = at::cosine_similarity(rows, expected).min().item<double>();
    const bool close = cosine >= (precision == "float32" ? 0.99999 : 0.99);
    fmt::print("{:<13} {:<8} cosine {:.6f} {:>7.0f} images/s  {}\n", name, precision, cosine, rate,
               close ? "ok" : "DIFFERS");
    all = all && close;
  }
  return all;
}

}  // namespace
}  // namespace lupi

int main(int argc, char** argv) {
  try {
    const std::string device = argc > 1 ? argv[1] : "cuda";
    lupi::check_device(device);
    bool all = true;
    for (const char* const name : {"resnet18", "resnet50", "dinov2-small", "vgg16", "caffenet"})
      all = lupi::agrees(name, device) && all;
    return all ? 0 : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return 1;
  }
}
