#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/text.h"
#include "models/hub.h"

namespace lupi {

/// How a picture becomes a network's input: resize, cut out the centre, then (value - mean) / deviation.
struct Preprocessing {
  enum class Filter {
    bilinear,  ///< Pillow's, antialiased.
    bicubic,   ///< Pillow's, antialiased, with a = -0.5.
    warp,      ///< Both sides to `resize`, bilinear without antialiasing, as Caffe's tools do.
  };

  int resize = 256;  ///< The shorter side.
  int crop = 224;
  Filter filter = Filter::bicubic;
  bool offset_rounds_to_even = true;  ///< torchvision rounds the crop's offset; transformers and Caffe floor it.
  bool bgr = false;
  std::array<float, 3> mean{123.675F, 116.28F, 103.53F};
  std::array<float, 3> deviation{58.395F, 57.12F, 57.375F};
};

struct Architecture {
  std::string name;
  std::string help;
  int width = 0;   ///< Of the feature.
  Strings layers;  ///< Where the feature can be taken, the default first; empty if there is one place.
  Preprocessing input;
  HubFile weights;  ///< No repository if the user must supply them.
};

const std::vector<Architecture>& architectures();

}  // namespace lupi
