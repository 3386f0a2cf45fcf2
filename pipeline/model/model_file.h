#pragma once

#include "learn/classifier_file.h"
#include "pipeline/features/vocabularies.h"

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

/// A model names its own weights file by path. Returns the model with that file, or `moved_to` if it is given, once
/// it is known to hold the weights that the model was trained with.
SavedModel locate_weights(SavedModel saved, const fs::path& moved_to,
                          const std::function<Digest(const fs::path&)>& digest_file);

}  // namespace lupi
