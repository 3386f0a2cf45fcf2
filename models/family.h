#pragma once

#include <functional>

#include "models/layers/graph.h"
#include "models/network_config.h"

namespace lupi {

/// What picks one network out of its family.
struct NetworkVariant {
  NetworkConfig config;
  layers::Extent picture_side = 0;
  std::string layer{};  ///< One of the family's `feature_layers`, or empty for the default.

  /// Whether the weights have a tensor of this name. The width of the feature must not depend on the answers,
  /// because it is needed before the weights are at hand.
  std::function<bool(const std::string&)> has_tensor = [](const std::string& /*name*/) { return false; };

  /// transformers puts a network under a module of this name when it is saved with a head. Returns that prefix if
  /// the weights have it before `tensor`, and otherwise nothing.
  std::string prefix_if_present(const std::string& prefix, const std::string& tensor) const {
    return has_tensor(prefix + tensor) ? prefix : "";
  }
};

/// Networks that differ only in their sizes. Each family is described once, in a file under models/families.
struct Family {
  std::string name;                           ///< As `model_type` in transformers' configs, where they have one.
  std::vector<std::string> feature_layers{};  ///< Where the feature can be taken, the default first; or empty.
  layers::Graph (*describe)(const NetworkVariant&) = nullptr;

  /// The tower that puts texts in the same space as the pictures, in a family that has one. It starts with a
  /// WordTokens, whose positions give the length of every text.
  layers::Graph (*describe_text)(const NetworkConfig&) = nullptr;
};

const Family& family_named(const std::string& name);

}  // namespace lupi
