#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <omp.h>

#include "core/error.h"
#include "core/text.h"
#include "models/torch/architecture.h"

namespace lupi {
namespace {

struct Builder {
  std::string_view name;
  std::unique_ptr<Forward> (*make)(const Weights&, const NetworkOptions&);
};

constexpr std::array<Builder, 5> kBuilders{{{"caffenet", make_caffenet},
                                            {"dinov2-small", make_dinov2},
                                            {"resnet18", make_resnet},
                                            {"resnet50", make_resnet},
                                            {"vgg16", make_vgg}}};

/// Runs LibTorch without autograd and on this thread alone: callers parallelise over batches, which scales better
/// than splitting each layer. Turns LibTorch's errors, which carry a backtrace, into one line.
template <class Work>
auto in_torch(const Work& work) {
  at::internal::lazy_init_num_threads();
  omp_set_num_threads(1);
  const c10::InferenceMode inference;
  try {
    return work();
  } catch (const c10::Error& error) {
    fail("LibTorch: {}", lines_of(error.what_without_backtrace()).at(0));
  }
}

class TorchNetwork final : public Network {
 public:
  TorchNetwork(const Weights& weights, const NetworkOptions& options)
      : forward_(find_named(kBuilders, options.architecture, "network").make(weights, options)),
        placement_(weights.placement()) {}

  std::vector<float> run(std::span<const float> pixels, int side) const override {
    return in_torch([&] {
      const std::int64_t count = std::ssize(pixels) / (3L * side * side);
      const at::Tensor images = at::from_blob(const_cast<float*>(pixels.data()), {count, side, side, 3});
      const at::Tensor rows =
          (*forward_)(images.to(placement_).permute({0, 3, 1, 2})).to(at::kCPU, at::kFloat).contiguous();
      return std::vector<float>(rows.data_ptr<float>(), rows.data_ptr<float>() + rows.numel());
    });
  }

 private:
  std::unique_ptr<Forward> forward_;
  at::TensorOptions placement_;
};

void check_device(const std::string& device) {
  if (device != "cuda") return;
  if (!at::Context::hasCUDART()) fail("--device cuda: this LibTorch has no CUDA; build lupi against one that does");
  if (!at::hasCUDA()) fail("--device cuda: no GPU is available");
  at::globalContext().setAllowTF32CuDNN(false);  // float32 means float32.
}

std::unique_ptr<Network> load(const NetworkOptions& options) {
  check_device(options.device);
  at::set_num_threads(1);
  return in_torch([&] { return std::make_unique<TorchNetwork>(Weights(options), options); });
}

}  // namespace
}  // namespace lupi

extern "C" const lupi::TorchModule lupi_torch_module{lupi::load, lupi::check_device};
