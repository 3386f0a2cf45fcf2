#pragma once

#include "pipeline/features/extraction.h"
#include "pipeline/model/model_file.h"
#include "pipeline/model/predictions.h"

namespace lupi {

/// Reads a path as the model's training data was read. It needs no labels, and is not yet hashed.
Source scan_for_model(const SavedModel& model, const fs::path& path, std::optional<Media> media);

struct PredictedSource {
  Source source;
  Predictions predictions;  ///< Of the items that could be read.
  std::vector<Skipped> skipped;
};

/// Labels every item at a path, through the cache.
PredictedSource predict_source(const SavedModel& model, const fs::path& path, std::optional<Media> media,
                               const ExtractionOptions& options, Cache& cache, Observer& observer);

}  // namespace lupi
