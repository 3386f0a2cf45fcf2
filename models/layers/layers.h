// The layers that every network is described with. They are plain data: a layer names its tensors and does not hold
// them, and how it is computed is up to a back end.
//
// What passes between layers is one of
//   maps     images x channels x height x width
//   tokens   images x tokens x channels
//   rows     images x channels
// A network that reads text has texts in place of images, and starts from the ids of their tokens.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace lupi::layers {

using Extent = std::int64_t;

/// A tensor of a checkpoint. The stored tensor may have more or fewer axes of size one.
struct Parameter {
  std::string name;
  std::vector<Extent> shape;
};

/// weight * (x - mean) / sqrt(variance + epsilon) + bias, for each channel, with the statistics kept from training.
struct BatchNorm {
  Parameter weight;
  Parameter bias;
  Parameter mean;
  Parameter variance;
  double epsilon = 1e-5;  ///< PyTorch's default.
};

/// The tensors of scale * norm(weight x + bias). They are given as the checkpoint stores them, so a back end may
/// fold them into one weight and one bias, or keep them apart.
struct Affine {
  Parameter weight;  ///< Its first axis is that of the outputs.
  std::optional<Parameter> bias{};
  std::optional<BatchNorm> norm{};
  std::optional<Parameter> scale{};  ///< A factor for each output, as in LayerScale.
};

enum class Activation {
  none,
  relu,
  gelu,        ///< The exact one, with the error function.
  gelu_tanh,   ///< Its approximation with tanh.
  quick_gelu,  ///< x * sigmoid(kQuickGeluSlope * x)
};

inline constexpr float kQuickGeluSlope = 1.702F;

/// A square window that slides over maps, which are padded on every side.
struct Window {
  Extent side = 1;
  Extent stride = 1;
  Extent padding = 0;

  Extent output_extent(Extent input) const { return (input + 2 * padding - side) / stride + 1; }
};

/// Maps to maps: activation(affine(x) + residual).
struct Convolution {
  Affine affine;
  Window window;
  Extent groups = 1;
  Activation activation = Activation::none;
};

/// Tokens to tokens, or rows to rows: activation(affine(x) + residual).
struct Linear {
  std::vector<Affine> parts;  ///< Their outputs lie side by side, as queries, keys and values do.
  Activation activation = Activation::none;
};

/// Standardises each token or row over its channels, then scales and shifts it.
struct LayerNorm {
  Parameter weight;
  Parameter bias;
  double epsilon = 0;
};

/// Maps to maps: x / (1 + alpha * the mean of x^2 over `neighbours` channels)^beta.
struct LocalResponseNorm {
  Extent neighbours = 1;
  double alpha = 0;
  double beta = 0;
};

/// Tokens to tokens: softmax(Q K' / sqrt(channels of a head)) V, for each head. A token comes in with its query,
/// key and value side by side.
struct Attention {
  Extent heads = 1;
  bool first_token_only = false;      ///< Leaves out the other tokens' queries, and so their results.
  bool first_token_is_probe = false;  ///< Leaves out the first token's key and value, so that it only asks.
};

/// Maps to maps.
struct MaxPool {
  Window window;
};

/// Maps to rows: the mean of each channel.
struct GlobalAveragePool {};

/// Maps to rows: one channel after another.
struct Flatten {};

/// Maps to tokens: each position becomes a token, row by row, and its learned embedding is added.
struct PatchTokens {
  /// A row for each token of a picture of the size used in training. The patches' rows come last, and are resized
  /// to the maps by bicubic interpolation.
  Parameter positions;
  Extent stored_side = 0;    ///< Of the grid of patches in `positions`.
  Extent side = 0;           ///< Of the maps.
  bool antialiases = false;  ///< Whether that interpolation widens its filter as the grid shrinks.
};

/// Ids to tokens: each id's row of `words`, plus the embedding of its position.
struct WordTokens {
  Parameter words;
  Parameter positions;
};

/// Tokens to tokens: puts a learned token before the others.
struct ClassToken {
  Parameter token;
  std::optional<Parameter> positions{};  ///< Their first row is added to the token.
  std::optional<Parameter> registers{};  ///< More learned tokens, which follow it and have no position.
};

/// Tokens to tokens, with half the channels: silu(the first half) * the second half.
struct SwiGlu {};

/// Tokens to tokens: keeps only the first.
struct FirstToken {};

/// Tokens to tokens: keeps only the last.
struct LastToken {};

using Layer = std::variant<Convolution, Linear, LayerNorm, LocalResponseNorm, Attention, MaxPool, GlobalAveragePool,
                           Flatten, PatchTokens, WordTokens, ClassToken, SwiGlu, FirstToken, LastToken>;

}  // namespace lupi::layers
