#pragma once

#include "pipeline/data/ties.h"
#include "pipeline/features/extraction.h"

namespace lupi {

/// The near-copies among the items of all sources. Pictures and videos are compared by their pixels, and everything
/// else by its features. The fingerprints and the result are cached. See docs/copies.md.
CopySets find_copies(const Catalog& catalog, const FeatureSet& features, Cache& cache, Observer& observer);

}  // namespace lupi
