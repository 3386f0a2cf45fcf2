#include "models/exported_graph.h"

#include <array>
#include <set>

namespace lupi {
namespace {

bool is_block(const Json& node) {
  return node.at("target") == "torch.ops.higher_order.wrap_with_set_grad_enabled" ||
         node.at("target") == "torch.ops.higher_order.wrap_with_autocast";
}

/// Adds nodes that hand each of the values `from` to the name at the same place in `to`.
void add_renames(const Json& from, const Json& to, Json& nodes) {
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    const Json input{{"name", "self"}, {"arg", from.at(i)}};
    nodes.push_back(
        {{"target", kRenameTarget}, {"inputs", Json::array({input})}, {"outputs", Json::array({to.at(i)})}});
  }
}

/// A block's inputs are its settings, then its graph, then the values that the graph takes.
void add_block(const Json& block, Json& nodes) {  // NOLINT(misc-no-recursion): parse_json limits the depth.
  Json graph;
  Json operands = Json::array();
  for (const Json& input : block.at("inputs")) {
    const Json& argument = input.at("arg");
    if (!graph.is_null()) {
      operands.push_back(argument);
    } else if (argument.contains("as_graph")) {
      graph = argument.at("as_graph").at("graph");
    }
  }

  // Names within a block may repeat those outside it.
  const std::string prefix = fmt::format("{}/", nodes.size());
  const auto make_local = [&](Json& values) {
    for_each_value_name(values, [&](Json& name) { name = prefix + name.get<std::string>(); });
  };
  make_local(graph.at("inputs"));
  make_local(graph.at("outputs"));

  add_renames(operands, graph.at("inputs"), nodes);
  for (Json& node : inline_blocks(graph.at("nodes"))) {
    make_local(node.at("inputs"));
    make_local(node.at("outputs"));
    nodes.push_back(std::move(node));
  }
  add_renames(graph.at("outputs"), block.at("outputs"), nodes);
}

/// What a node passes for one of its operator's parameters: an empty object if it keeps the default.
Json argument_of(const Json& node, std::string_view parameter) {
  for (const Json& input : node.at("inputs")) {
    if (input.at("name") == parameter) return input.at("arg");
  }
  return Json::object();
}

/// Whether a node is dropout of any kind that drops something, or draws random numbers as stochastic depth does.
bool is_random(const Json& node) {
  constexpr std::array kDraws{"bernoulli", "normal", "rand", "uniform"};
  const std::string target = node.at("target");
  const bool draws = std::ranges::any_of(
      kDraws, [&](const char* name) { return target.starts_with(fmt::format("torch.ops.aten.{}", name)); });

  const bool drops =
      argument_of(node, "train").value("as_bool", false) && argument_of(node, "p").value("as_float", 1.0) != 0;
  const bool drops_attention = argument_of(node, "dropout_p").value("as_float", 0.0) != 0;
  return draws || drops || drops_attention;
}

/// `sees_images` is false where a node computes on weights alone, as weight standardisation does with a batch norm.
void require_fixed_statistics(const Json& node, bool sees_images) {
  const bool measures_batch = argument_of(node, "training").value("as_bool", false);
  const bool measures_image = argument_of(node, "use_input_stats").value("as_bool", false);
  const bool keeps_statistics = argument_of(node, "running_mean").contains("as_tensor");
  if (keeps_statistics && (measures_batch || measures_image)) {
    fail("the network was exported in training mode, so it would ignore its stored statistics; call eval() first");
  }
  if (measures_batch && sees_images) {
    fail(
        "the network normalises by the statistics of each batch, so an image's features would depend on the "
        "others; give its batch norms running statistics, and call eval() first");
  }
}

}  // namespace

Json inline_blocks(const Json& nodes) {  // NOLINT(misc-no-recursion): parse_json limits the depth.
  Json flat = Json::array();
  for (const Json& node : nodes) {
    if (is_block(node)) {
      add_block(node, flat);
    } else {
      flat.push_back(node);
    }
  }
  return flat;
}

void require_eval_mode(const Json& nodes, const std::string& input) {
  std::set<std::string> from_images{input};
  for (const Json& node : nodes) {
    if (is_random(node)) {
      fail(
          "the network has dropout or other randomness switched on ({}), as in training mode, so its features "
          "would be random; call eval() first, and pass attention a dropout_p of 0",
          node.at("target").get<std::string>());
    }
    const bool sees_images = std::ranges::any_of(
        value_names(node.at("inputs")), [&](const std::string& name) { return from_images.contains(name); });
    require_fixed_statistics(node, sees_images);
    if (sees_images)
      std::ranges::copy(value_names(node.at("outputs")), std::inserter(from_images, from_images.end()));
  }
}

}  // namespace lupi
