#pragma once

#include "learn/classifier_file.h"
#include "pipeline/stages/extraction.h"

namespace lupi {

/// A classifier with all that it takes to run it on raw files.
struct SavedModel {
  Classifier classifier;
  Media media = Media::images;
  Recipe recipe;
  Vocabularies vocabularies;

  /// Once read: for each part with its own weights, their digest; and the embedded weights that the recipe names.
  std::map<std::size_t, std::string> weight_digests{};
  std::vector<std::shared_ptr<MemoryFile>> embedded{};
};

std::string encode_model(const SavedModel& saved, bool embed_weights);
SavedModel read_model(const fs::path& path);

/// `id,label,score` for some items. A label whose probability is below `min_score` is left empty.
std::string predictions_csv(const Classifier& saved, const ItemFeatures& features, const Indices& items,
                            const Strings& ids, double min_score);

}  // namespace lupi
