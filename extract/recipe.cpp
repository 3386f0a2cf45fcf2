#include "extract/recipe.h"

#include "extract/descriptors/bag_of_words.h"
#include "extract/descriptors/encoder.h"
#include "extract/media/picture_options.h"

namespace lupi {
namespace {

constexpr const char* kWeightsOption = "weights";

/// The papers call VGG-16's features by the name of their layer.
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

bool is_assignment(const std::string& text) { return text.find('=') != std::string::npos; }

/// Sets an option from `key=value`.
void assign_option(RecipePart& part, const std::string& assignment, const fs::path& base) {
  const std::size_t equals = assignment.find('=');
  const std::string key = lower(trim(assignment.substr(0, equals)));
  const Option& option = find_named(part.type->options, key, "option of " + part.type->name);

  std::string value = assignment.substr(equals + 1);
  if (option.type == Option::Type::path) value = (base / value).lexically_normal().string();
  part.options.set(option, value);
}

RecipePart parse_part(std::string_view text, const fs::path& base) {
  const std::size_t colon = text.find(':');
  const ExtractorType& type = find_named(extractor_types(), resolve_alias(text.substr(0, colon)), "recipe");
  RecipePart part{.type = &type, .options = Options(type.options)};
  if (colon == std::string_view::npos) return part;

  for (const std::string& piece : split_outside_paths(text.substr(colon + 1), ',', is_assignment)) {
    if (!is_assignment(piece)) fail<UsageError>("'{}' in the recipe '{}' must be key=value", piece, text);
    assign_option(part, piece, base);
  }
  return part;
}

bool starts_with_recipe_name(const std::string& text) {
  const std::string name = resolve_alias(text.substr(0, text.find(':')));
  return std::ranges::count(extractor_types(), name, &ExtractorType::name) > 0;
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
    const auto encoding = parse_options<EncodingOptions>(part.options);
    if (!encoding.vocabulary.empty() || encoding.words == encoding.default_word_count()) effective.clear("words");
  }

  for (const Option& option : part.type->options) {
    if (option.type == Option::Type::path) effective.clear(option.name);
  }
  for (const std::string& name : options_without_effect(kind)) effective.clear(name);
  return effective;
}

}  // namespace

bool RecipePart::pools(InputKind kind) const {
  const Pooling pool = parse_options<CommonOptions>(options).pool;
  return pool == Pooling::mean || (pool == Pooling::automatic && kind == InputKind::video);
}

bool RecipePart::has_text_side() const {
  return reads(InputKind::text) && (type->part_reads_text == nullptr || type->part_reads_text(*this));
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
    const bool is_default = options.has(option.name) && options.text(option.name) == option.fallback;
    if (is_default && !complete) shown.clear(option.name);
  }

  const std::string pairs = shown.to_string();
  return pairs.empty() ? type->name : type->name + ":" + pairs;
}

Recipe parse_recipe(std::string_view text, const fs::path& base) {
  Recipe recipe;
  for (const std::string& part : split_outside_paths(text, '+', starts_with_recipe_name)) {
    RecipePart parsed = parse_part(part, base);
    if (parsed.type->pin != nullptr) parsed.type->pin(parsed);
    recipe.push_back(std::move(parsed));
  }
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

}  // namespace lupi
