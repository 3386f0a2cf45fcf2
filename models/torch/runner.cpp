#include "models/torch/runner.h"

#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <omp.h>

#include "core/error.h"

namespace lupi {
namespace {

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
    const std::string_view message = error.what_without_backtrace();
    fail("LibTorch: {}", message.substr(0, message.find('\n')));
  }
}

class TorchNetwork final : public Network {
 public:
  TorchNetwork(std::unique_ptr<Forward> forward, const NetworkOptions& options)
      : forward_(std::move(forward)), placement_(placement_of(options)) {}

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

}  // namespace

at::TensorOptions placement_of(const NetworkOptions& options) {
  const std::string& type = options.precision;
  return at::device(options.device).dtype(type == "fp16" ? at::kHalf : type == "bf16" ? at::kBFloat16 : at::kFloat);
}

void check_device(const std::string& device) {
  if (device != "cuda") return;
  if (!at::Context::hasCUDART()) fail("--device cuda: this LibTorch has no CUDA; build lupi against one that does");
  if (!at::hasCUDA()) fail("--device cuda: no GPU is available");
  at::globalContext().setAllowTF32CuDNN(false);  // float32 means float32.
}

std::unique_ptr<Forward> make_forward(const Weights& weights, const NetworkOptions& options) {
  static const std::map<std::string, decltype(&make_vgg)> builders{{"caffenet", make_caffenet},
                                                                   {"dinov2-small", make_dinov2},
                                                                   {"resnet18", make_resnet},
                                                                   {"resnet50", make_resnet},
                                                                   {"vgg16", make_vgg}};
  if (!builders.contains(options.architecture)) fail<UsageError>("unknown network '{}'", options.architecture);
  return builders.at(options.architecture)(weights, options);
}

std::unique_ptr<Network> make_network(const NetworkOptions& options,
                                      const std::function<std::unique_ptr<Forward>()>& build) {
  check_device(options.device);
  at::set_num_threads(1);
  return std::make_unique<TorchNetwork>(in_torch(build), options);
}

}  // namespace lupi
