#pragma once

#include "core/json.h"
#include "core/text.h"

namespace lupi {

/// The target of a node that gives its one input another name. Only `inline_blocks` writes it.
inline constexpr std::string_view kRenameTarget = "lupi.rename";

/// Calls `visit` with each name of a value in the inputs or the outputs of a node.
template <class Part, class Visit>
// NOLINTNEXTLINE(misc-no-recursion): parse_json limits the depth.
void for_each_value_name(Part& part, const Visit& visit) {
  if (!part.is_structured()) return;
  for (const char* const key : {"name", "as_name"}) {
    // Beside "arg" stands the name of an operator's parameter.
    if (part.contains(key) && !part.contains("arg")) visit(part[key]);
  }
  for (Part& inner : part) for_each_value_name(inner, visit);
}

inline Strings value_names(const Json& part) {
  Strings names;
  for_each_value_name(part, [&](const Json& name) { names.push_back(name); });
  return names;
}

/// The nodes of a graph, with those of each `no_grad` or `autocast` block in the block's place. Neither matters
/// here: there are no gradients, and the recipe sets the precision.
Json inline_blocks(const Json& nodes);

/// Throws if an image's features would be random, or would depend on the other images of its batch. `input` is the
/// name of the images.
void require_eval_mode(const Json& nodes, const std::string& input);

}  // namespace lupi
