#pragma once

#include <array>

namespace lupi {

/// How a picture becomes a network's input: resize, cut out the centre, then (value - mean) / deviation. The
/// defaults are the usual ones for ImageNet.
struct Preprocessing {
  enum class Filter {
    bilinear,  ///< Pillow's, antialiased.
    bicubic,   ///< Pillow's, antialiased, with a = -0.5.
    warp,      ///< Both sides to `resize`, bilinear without antialiasing, as Caffe's tools do.
  };

  /// One number for each channel, in the network's order, on the scale from 0 to 255.
  using Channels = std::array<float, 3>;

  int resize = 256;  ///< The shorter side.
  int crop = 224;
  Filter filter = Filter::bicubic;
  bool offset_rounds_to_even = true;  ///< torchvision rounds the crop's offset; transformers and Caffe floor it.
  bool bgr = false;
  Channels mean{123.675F, 116.28F, 103.53F};
  Channels deviation{58.395F, 57.12F, 57.375F};
  bool squashes = false;  ///< Both sides go to `resize`, whatever the picture's shape.
};

}  // namespace lupi
