#pragma once

#include <cstdint>
#include <vector>

#include "models/torch/onednn.h"

namespace lupi {

/// A 3 x 3 convolution of stride 1 and padding 1 by Winograd's F(4 x 4, 3 x 3), with a quarter of the
/// multiplications:
///
///   Y = A' [ (G g G') * (B' d B) ] A        for each 6 x 6 input tile d and 4 x 4 output tile Y
///
/// Summed over channels, the elementwise product is 36 matrix products. Lavin and Gray 2016, section 4.3.
class Winograd {
 public:
  /// Channel counts must be multiples of this.
  static constexpr std::int64_t kChannelStep = 16;

  struct Size {
    std::int64_t images = 0;
    std::int64_t height = 0;
    std::int64_t width = 0;
  };

  /// What is done to each result as it is stored, in this order.
  struct Finish {
    const float* bias = nullptr;
    bool adds_to_output = false;
    bool relu = false;
  };

  /// `filters` is 3 x 3 x inputs x outputs.
  Winograd(const float* filters, std::int64_t inputs, std::int64_t outputs);

  /// Images are channels last.
  void run(const Size& size, const float* input, float* output, const Finish& finish) const;

 private:
  std::int64_t inputs_;
  std::int64_t outputs_;
  PackedOperation products_;
};

}  // namespace lupi
