#include "extract/recipe.h"

#include <opencv2/core.hpp>

#include "extract/descriptors/bag_of_words.h"
#include "extract/descriptors/encoder.h"
#include "extract/descriptors/types.h"
#include "extract/media/pictures.h"

namespace lupi {
namespace {

constexpr const char* kWeightsOption = "weights";

std::string resolve_alias(std::string_view name) {
  const std::string lowered = lower(trim(name));
  return lowered == "fc7" ? "vgg16" : lowered;
}

/// Splits at `separator`, except inside a path: a piece stays with the one before it unless it `starts` a new one.
template <class Starts>
Strings split_outside_paths(std::string_view text, char separator, const Starts& starts) {
  Strings pieces;
  for (const std::string& piece : split(text, separator)) {
    const bool in_path = !pieces.empty() && pieces.back().find('/') != std::string::npos;
    if (in_path && !starts(piece)) {
      pieces.back() += separator + piece;
    } else {
      pieces.push_back(piece);
    }
  }
  return pieces;
}

RecipePart parse_part(std::string_view text, const fs::path& base) {
  const std::size_t colon = text.find(':');
  const ExtractorType& type = find_named(extractor_types(), resolve_alias(text.substr(0, colon)), "recipe");
  RecipePart part{&type, Options(type.options)};
  if (colon == std::string_view::npos) return part;
  const auto is_pair = [](const std::string& piece) { return piece.find('=') != std::string::npos; };
  for (const std::string& pair : split_outside_paths(text.substr(colon + 1), ',', is_pair)) {
    if (!is_pair(pair)) fail<UsageError>("'{}' in the recipe '{}' must be key=value", pair, text);
    const std::size_t equals = pair.find('=');
    const Option& option = find_named(type.options, lower(trim(pair.substr(0, equals))), "option of " + type.name);
    const std::string value = pair.substr(equals + 1);
    part.options.set(option,
                     option.type == Option::Type::path ? (base / value).lexically_normal().string() : value);
  }
  return part;
}

/// The options that several types of recipe declare, and that are asked of a part whatever its type. Their ranges
/// and help are given where those types declare them.
struct CommonOptions {
  fs::path weights;
  fs::path vocabulary;
  std::optional<int> words;
  Pooling pool = Pooling::automatic;

  void declare(OptionTable& table) {
    table.path(weights, kWeightsOption, "");
    table.path(vocabulary, "vocabulary", "");
    table.integer(words, "words", {}, "");
    declare_pooling(table, pool);
  }
};

/// The options that bear on this kind of input, in one spelling, without files' paths.
Options effective_options(const RecipePart& part, InputKind kind) {
  Options effective = part.options;
  if (part.needs_vocabulary()) {
    // The number of words says nothing if it is the encoding's default, or if a given vocabulary has its own.
    Options without_words = effective;
    without_words.clear("words");
    if (effective.has("vocabulary") || word_count(without_words) == word_count(effective)) effective.clear("words");
  }

  for (const Option& option : part.type->options) {
    if (option.type == Option::Type::path) effective.clear(option.name);
  }
  for (const std::string& name : options_without_effect(kind)) effective.clear(name);
  return effective;
}

}  // namespace

const std::vector<ExtractorType>& extractor_types() {
  static const std::vector<ExtractorType> types = [] {
    std::vector<ExtractorType> all = network_types();
    all.push_back(dsift_type());
    all.push_back(hog_type());
    all.push_back(hof_type());
    all.push_back(joint_trajectory_type());
    all.push_back(joint_histogram_type());
    all.push_back(pose_pair_type());
    std::ranges::move(ready_made_types(), std::back_inserter(all));
    return all;
  }();
  return types;
}

bool RecipePart::pools(InputKind kind) const {
  const Pooling pool = parse_options<CommonOptions>(options).pool;
  return pool == Pooling::mean || (pool == Pooling::automatic && kind == InputKind::video);
}

bool RecipePart::takes_weights() const { return options.declares(kWeightsOption); }
fs::path RecipePart::weights_file() const { return parse_options<CommonOptions>(options).weights; }
fs::path RecipePart::vocabulary_file() const { return parse_options<CommonOptions>(options).vocabulary; }
std::optional<int> RecipePart::stated_words() const { return parse_options<CommonOptions>(options).words; }

void RecipePart::set_weights_file(const fs::path& file) {
  options.set(find_named(type->options, kWeightsOption, "option of " + type->name), file.string());
}

std::string RecipePart::identity(InputKind kind) const {
  return fmt::format("{} v{} {}", type->name, type->version, effective_options(*this, kind).to_string());
}

std::string RecipePart::meaning(InputKind kind) const {
  // A frame or a view is a picture like any other, but a picture of optical flow is not.
  const bool flow = kind == InputKind::video && picture_options(*this).input == VideoInput::flow;
  const RecipePart on_pictures{.type = type, .options = effective_options(*this, InputKind::image)};
  return on_pictures.to_string() + (flow ? " of flow" : "");
}

std::string RecipePart::to_string(bool complete) const {
  Options shown = options;
  for (const Option& option : type->options) {
    if (!complete && options.has(option.name) && options.text(option.name) == option.fallback)
      shown.clear(option.name);
  }
  const std::string pairs = shown.to_string();
  return pairs.empty() ? type->name : type->name + ":" + pairs;
}

Recipe parse_recipe(std::string_view text, const fs::path& base) {
  const auto is_recipe = [](const std::string& piece) {
    return std::ranges::count(extractor_types(), resolve_alias(split(piece, ':')[0]), &ExtractorType::name) > 0;
  };
  Recipe recipe;
  for (const std::string& part : split_outside_paths(text, '+', is_recipe))
    recipe.push_back(parse_part(part, base));
  return recipe;
}

std::string to_string(const Recipe& recipe, bool complete) {
  Strings parts;
  for (const RecipePart& part : recipe) parts.push_back(part.to_string(complete));
  return join(parts, "+");
}

std::unique_ptr<Extractor> make_extractor(const RecipePart& part, const ExtractorContext& context) {
  return part.needs_vocabulary() ? make_bag_of_words(part, context) : part.type->make(part, context);
}

std::string problem_of(const std::function<void()>& work) {
  try {
    work();
    return "";
  } catch (const ExtractorError&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  } catch (const cv::Exception& error) {
    return "cannot be decoded: " + join(split(trim(error.err), '\n'), " ");
  }
}

}  // namespace lupi
