#include "pipeline/model/predict_source.h"

#include "pipeline/data/hashing.h"
#include "pipeline/data/tables/column_matching.h"

namespace lupi {

Source scan_for_model(const SavedModel& model, const fs::path& path, std::optional<Media> media) {
  const SourceSpec spec{.path = fs::absolute(path), .media = media, .features = model.recipe};
  Source source = scan_source(spec, {.trained_on = model.media,
                                     .known_classes = model.classifier.classes,
                                     .boxes_if_present = model.media == Media::boxes});
  source.recipe = choose_recipe(source, {});
  align_with_model(source, model.classifier);
  return source;
}

PredictedSource predict_source(const SavedModel& model, const fs::path& path, std::optional<Media> media,
                               const ExtractionOptions& options, Cache& cache, Observer& observer) {
  Source source = scan_for_model(model, path, media);
  for (const std::string& note : source.notes) observer.say("note: {}", note);
  hash_inputs(source, cache, observer);
  FeatureSet extracted = extract(std::span(&source, 1), {model.vocabularies}, options, cache, observer);

  const ItemFeatures& features = extracted[0].items;
  const Indices usable =
      indices_where(std::ssize(source.items), [&](int i) { return !features.rows_of[i].empty(); });
  Predictions predictions{.ids = {},
                          .classes = model.classifier.classes,
                          .probabilities = class_probabilities(model.classifier, features, usable)};
  for (const int i : usable) predictions.ids.push_back(source.items[i].id);
  return {.source = std::move(source),
          .predictions = std::move(predictions),
          .skipped = std::move(extracted[0].skipped)};
}

}  // namespace lupi
