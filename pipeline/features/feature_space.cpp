#include "pipeline/features/feature_space.h"

#include "extract/descriptors/bag_of_words.h"
#include "pipeline/data/tables/column_matching.h"
#include "pipeline/data/tables/table_source.h"
#include "pipeline/features/vocabulary_file.h"

namespace lupi {
namespace {

std::string content_of_file(const fs::path& file) {
  return fs::is_regular_file(file) ? digest_of_file(file).hex() : file.string();
}

std::string origin_of_part(RecipePart part, InputKind kind, const Vocabulary* vocabulary) {
  if (vocabulary != nullptr) part.options.clear("words");  // The vocabulary itself says more.
  std::string text = part.meaning(kind);
  if (!part.weights_file().empty()) text += " with weights " + content_of_file(part.weights_file());
  if (vocabulary != nullptr) return text + " with vocabulary " + vocabulary->digest().hex();
  if (!part.vocabulary_file().empty()) text += " with vocabulary file " + content_of_file(part.vocabulary_file());
  return text;
}

Block block_of_part(const RecipePart& part, InputKind kind, std::shared_ptr<const Vocabulary> vocabulary) {
  if (part.needs_vocabulary() && !vocabulary) {
    vocabulary = part.vocabulary_file().empty() ? std::make_shared<Vocabulary>(blank_vocabulary(part))
                                                : read_vocabulary(part.vocabulary_file());
  }
  const ExtractorContext context{.kind = kind,
                                 .hub = HubOptions::from_environment(),
                                 .file_digest = [](const fs::path&) { return Digest(); },
                                 .vocabulary = std::move(vocabulary)};
  return make_extractor(part, context)->block();
}

}  // namespace

bool same_features(const FeatureSpace& main, const FeatureSpace& other) {
  return main.is_table && other.is_table ? other.has_main_columns : main.origin == other.origin;
}

FeatureSpace feature_space(const Source& source, const Vocabularies& vocabularies) {
  const InputKind kind = input_kind(source.media);
  if (kind == InputKind::table) {
    return {.layout = layout_of_table(source),
            .origin = recorded_origin(source.table),
            .is_table = true,
            .has_main_columns = source.table.has_main_features};
  }

  FeatureSpace space;
  Strings origins;
  for (std::size_t p = 0; p < source.recipe.size(); ++p) {
    const auto vocabulary = vocabularies.empty() ? nullptr : vocabularies[p];
    space.layout.push_back(block_of_part(source.recipe[p], kind, vocabulary));
    origins.push_back(origin_of_part(source.recipe[p], kind, vocabulary.get()));
  }
  space.origin = join(origins, " + ");
  return space;
}

}  // namespace lupi
