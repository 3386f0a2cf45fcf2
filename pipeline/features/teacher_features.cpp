#include "pipeline/features/teacher_features.h"

#include "pipeline/data/teacher_sources.h"

namespace lupi {
namespace {

SourceFeatures extract_alone(const Source& source, ExtractionOptions options, Cache& cache, Observer& observer) {
  options.allow_alike = true;  // The guard against misread files has seen these as the main source.
  return std::move(
      extract(std::span(&source, 1), {Vocabularies(source.recipe.size())}, options, cache, observer)[0]);
}

/// Where the embedding of the network that reads texts starts, among the columns of its recipe.
Index first_column_of_text_side(const Source& pictures) {
  Layout layout = feature_space(pictures, {}).layout;
  layout.resize(*text_side_of(pictures.recipe));
  return width_of(layout);
}

}  // namespace

TeacherFeatures extract_teacher_features(const Catalog& catalog, const ExtractionOptions& options, Cache& cache,
                                         Observer& observer) {
  TeacherFeatures features;
  if (catalog.teacher) features.pictures = extract_alone(*catalog.teacher, options, cache, observer);
  if (!catalog.class_texts) return features;

  SourceFeatures texts = extract_alone(*catalog.class_texts, options, cache, observer);
  if (!texts.skipped.empty())
    fail("the text of the class '{}' cannot be read: {}", texts.skipped[0].path, texts.skipped[0].reason);
  if (!options.keep_features || contains(texts.items.rows_of, Indices())) return features;

  const bool by_teacher = catalog.teacher_reads_texts();
  texts.items.view.x.rowwise().normalize();
  features.class_texts = {
      .embeddings = mean_rows(texts.items.view.x, texts.items.rows_of),
      .in_teacher_view = by_teacher,
      .first_column = first_column_of_text_side(by_teacher ? *catalog.teacher : catalog.main())};
  return features;
}

}  // namespace lupi
