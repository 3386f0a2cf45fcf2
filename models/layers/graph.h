#pragma once

#include "models/layers/layers.h"

namespace lupi::layers {

/// The pictures, or a layer's output, while a network is being described.
struct Value {
  std::size_t number = 0;  ///< 0 for the pictures, and i + 1 for the output of node i.
  Extent channels = 0;
  Extent side = 1;  ///< Of maps. It means nothing for tokens and rows.
};

/// A layer, and the numbers of the values that it reads.
struct Node {
  Layer layer;
  std::size_t input = 0;
  std::optional<std::size_t> residual{};  ///< Added by a Convolution or a Linear, before its activation.
};

/// A network, as its layers in the order in which they run. The output of the last is the feature.
///
/// A family builds one by calling a function for each layer. A back end reads `nodes()`.
class Graph {
 public:
  explicit Graph(Extent picture_side) : pictures_{.channels = 3, .side = picture_side} {}

  /// A network that reads text. Its first layer is `word_tokens`.
  Graph() = default;

  Value pictures() const { return pictures_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  Extent feature_width() const { return feature_width_; }

  /// How many of the first nodes have activations so large that a CPU's cache holds only one picture's.
  std::size_t large_nodes() const { return large_nodes_; }

  /// Counts all the nodes so far as large. Later nodes may read only the last of their outputs.
  void mark_large_so_far() { large_nodes_ = nodes_.size(); }

  /// The starts of the names of tensors that a checkpoint holds for another purpose, such as its other tower.
  const std::vector<std::string>& unused_prefixes() const { return unused_prefixes_; }
  void leave_unused(const std::string& prefix) { unused_prefixes_.push_back(prefix); }
  bool leaves_unused(const std::string& tensor) const;

  Value convolution(Value maps, Convolution layer, std::optional<Value> residual = {});
  Value linear(Value input, Linear layer, std::optional<Value> residual = {});
  /// With the tensors MODULE.weight and MODULE.bias.
  Value layer_norm(Value input, const std::string& module, double epsilon);
  Value local_response_norm(Value maps, LocalResponseNorm layer);
  Value attention(Value queries_keys_values, Attention layer);
  Value max_pool(Value maps, Window window);
  Value global_average_pool(Value maps);
  Value flatten(Value maps);
  Value patch_tokens(Value maps, Parameter positions, Extent stored_side, bool antialiases = false);
  Value word_tokens(WordTokens layer);
  Value class_token(Value tokens, ClassToken layer);
  Value swiglu(Value tokens);
  Value first_token(Value tokens);
  Value last_token(Value tokens);

 private:
  /// Adds a node whose output has these channels and this side.
  Value append(const Node& node, Extent channels, Extent side = 1);

  Value pictures_;
  std::vector<Node> nodes_;
  Extent feature_width_ = 0;
  std::size_t large_nodes_ = 0;
  std::vector<std::string> unused_prefixes_;
};

/// The tensors MODULE.weight, which has this shape, and MODULE.bias.
Affine weight_and_bias(const std::string& module, const std::vector<Extent>& shape);

/// The tensors of PyTorch's BatchNorm2d.
BatchNorm batch_norm(const std::string& module, Extent channels);

}  // namespace lupi::layers
