#include "pipeline/data/teacher_sources.h"

#include <boost/regex.hpp>

#include "core/csv.h"

namespace lupi {
namespace {

/// Networks with a text side learned from captions, so a name does better within one. The embeddings are averaged.
constexpr std::array<std::string_view, 4> kPrompts{"a photo of a {}.", "this is a photo of {}.", "an image of {}.",
                                                   "{}"};

}  // namespace

Source teacher_source(const Source& main, const Recipe& teacher) {
  const InputKind kind = input_kind(main.media);
  for (const RecipePart& part : teacher) {
    if (!part.takes_weights()) fail<UsageError>("--teacher must be a network, and {} is none", part.type->name);
    if (!part.reads(kind) || kind == InputKind::text) {
      fail<UsageError>("a teacher looks at pictures, videos, views or meshes, and {} holds {}",
                       main.spec.path.string(), name_of(main.media));
    }
  }
  return {
      .spec = {.role = SourceSpec::Role::paired, .path = main.spec.path, .media = main.media, .features = teacher},
      .media = main.media,
      .items = main.items,
      .recipe = teacher};
}

std::optional<std::size_t> text_side_of(const Recipe& recipe) {
  const auto found = std::ranges::find_if(recipe, &RecipePart::has_text_side);
  if (found == recipe.end()) return std::nullopt;
  return found - recipe.begin();
}

Descriptions read_descriptions(const fs::path& file) {
  const Csv csv(file);
  const std::size_t class_column = csv.required_column("class");
  const std::size_t text_column = csv.required_column("description");

  Descriptions descriptions;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const std::string name = csv.text(row, class_column);
    const std::string text = csv.text(row, text_column);
    if (text.empty()) continue;
    if (name.empty()) fail("{}: the description has no class", csv.place(row));
    descriptions.emplace_back(name, text);
  }
  if (descriptions.empty()) fail("{} holds no description", file.string());
  return descriptions;
}

std::string words_of_name(std::string_view name) {
  static const boost::regex boundary("[_ ]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])");
  return lower(trim(boost::regex_replace(std::string(name), boundary, " ")));
}

Source class_text_source(const Strings& classes, const Descriptions& descriptions, const RecipePart& reader) {
  std::map<std::string, Strings> texts_of;
  for (const auto& [name, text] : descriptions) texts_of[name].push_back(text);

  Source source{.spec = {.role = SourceSpec::Role::unpaired, .path = "the class names"},
                .media = Media::texts,
                .recipe = {reader}};
  for (const std::string& name : classes) {
    Strings& texts = texts_of[name];
    if (texts.empty()) {
      for (const std::string_view prompt : kPrompts)
        texts.push_back(fmt::format(fmt::runtime(prompt), words_of_name(name)));
    }

    Item item{.id = name, .label = name};
    for (const std::string& text : texts) item.inputs.push_back({.kind = InputKind::text, .text = text});
    source.items.push_back(std::move(item));
  }
  return source;
}

}  // namespace lupi
