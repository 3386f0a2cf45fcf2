// The parts that ResNets share (He et al. 2016), whoever named their tensors.

#pragma once

#include <functional>

#include "models/layers/graph.h"

namespace lupi::layers {

/// A bottleneck's output is this many times as wide as its inside.
inline constexpr Extent kBottleneckExpansion = 4;

/// The first stages, whose maps count as large.
inline constexpr int kStagesWithLargeMaps = 2;

/// The modules of a convolution without bias, and of the batch norm that follows it.
struct NormedNames {
  std::string convolution;
  std::string norm;
};

struct ResidualBlock {
  std::function<NormedNames(int number)> names;  ///< Of each convolution on the main path, from 0.
  NormedNames shortcut;
  bool is_bottleneck = false;
  Extent outputs = 0;
  Extent stride = 1;
  bool strides_first = false;  ///< A bottleneck's stride is in its first convolution, and not in its 3 x 3 one.
};

/// A 7 x 7 convolution and a pool, which leave a quarter of the picture's side.
Value residual_stem(Graph& graph, const NormedNames& names, Extent outputs);

Value residual_block(Graph& graph, Value input, const ResidualBlock& block);

}  // namespace lupi::layers
