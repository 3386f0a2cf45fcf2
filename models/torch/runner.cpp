#include "models/torch/runner.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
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
  TorchNetwork(std::unique_ptr<Forward> forward, const at::TensorOptions& placement)
      : forward_(std::move(forward)), placement_(placement) {}

  std::vector<float> run(std::span<const float> pixels, int side) const override {
    return in_torch([&] {
      const std::int64_t count = std::ssize(pixels) / (3L * side * side);
      const at::Tensor channels_last = at::from_blob(const_cast<float*>(pixels.data()), {count, side, side, 3});
      const at::Tensor images = channels_last.to(placement_).permute({0, 3, 1, 2});
      return features_of(images);
    });
  }

  std::vector<float> run_on_tokens(std::span<const std::int64_t> ids, std::int64_t length) const override {
    return in_torch([&] {
      const std::int64_t count = std::ssize(ids) / length;
      return features_of(at::from_blob(const_cast<std::int64_t*>(ids.data()), {count, length}, at::kLong));
    });
  }

 private:
  std::vector<float> features_of(const at::Tensor& batch) const {
    const at::Tensor rows = (*forward_)(batch).to(at::kCPU, at::kFloat).contiguous();
    return {rows.data_ptr<float>(), rows.data_ptr<float>() + rows.numel()};
  }

  std::unique_ptr<Forward> forward_;
  at::TensorOptions placement_;
};

at::ScalarType scalar_type_of(Precision precision) {
  if (precision == Precision::bf16) return at::kBFloat16;
  if (precision == Precision::fp16) return at::kHalf;
  return at::kFloat;
}

}  // namespace

void check_device(const std::string& device) {
  if (device != "cuda") return;
  if (!at::Context::hasCUDART()) fail("--device cuda: this LibTorch has no CUDA; build lupi against one that does");
  if (!at::hasCUDA()) fail("--device cuda: no GPU is available");
  at::globalContext().setAllowTF32CuDNN(false);  // float32 means float32.
}

std::unique_ptr<Network> make_network(const Placement& placement, const BuildForward& build) {
  check_device(placement.device);
  at::set_num_threads(1);

  const at::TensorOptions options = at::device(placement.device).dtype(scalar_type_of(placement.precision));
  return std::make_unique<TorchNetwork>(in_torch([&] { return build(options); }), options);
}

}  // namespace lupi
