#pragma once

#include "pipeline/data/catalog.h"
#include "pipeline/features/extraction.h"

namespace lupi {

/// What a catalog's teacher makes of the main items, and what a text side makes of the classes.
struct TeacherFeatures {
  std::optional<SourceFeatures> pictures{};
  std::optional<ClassTexts> class_texts{};  ///< None unless the features are kept, and this process has them all.
};

/// Each network is loaded only after the one before it is let go.
TeacherFeatures extract_teacher_features(const Catalog& catalog, const ExtractionOptions& options, Cache& cache,
                                         Observer& observer);

}  // namespace lupi
