#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <oneapi/dnnl/dnnl.hpp>
#include <vector>

namespace lupi {

const dnnl::engine& cpu_engine();

/// The attributes that every primitive here starts from: threads bring their own scratch memory.
dnnl::primitive_attr shared_primitive_attributes();

/// A oneDNN operation with constant weights. It is compiled once for each size of input, its weights are packed
/// once for each layout that those ask for, and any number of threads may run it.
class PackedOperation {
 public:
  /// The operation, for an input of this size.
  using Describe = std::function<dnnl::primitive_desc(const dnnl::memory::dims& size)>;

  PackedOperation(dnnl::memory weights, Describe describe);

  /// `bias` is null for an operation without one.
  void run(const dnnl::memory::dims& size, const float* input, const float* bias, float* output) const;

 private:
  struct Compiled {
    dnnl::primitive_desc description;
    dnnl::primitive primitive;
    dnnl::memory weights;
  };

  const Compiled& compiled(const dnnl::memory::dims& size) const;

  Describe describe_;
  mutable std::mutex mutex_;
  mutable dnnl::memory plain_weights_;  ///< Released once they have been packed.
  mutable std::map<dnnl::memory::dims, Compiled> compiled_;
};

}  // namespace lupi
