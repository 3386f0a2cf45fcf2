#pragma once

#include "pipeline/cache/cache.h"
#include "pipeline/data/source.h"

namespace lupi {

/// For each part of a recipe, its vocabulary; null where it needs none.
using Vocabularies = std::vector<std::shared_ptr<const Vocabulary>>;

/// For each source: read from a given file, found in the cache, or learned. Sources with one recipe share the first
/// one's vocabulary.
std::vector<Vocabularies> find_vocabularies(std::span<const Source> sources, Cache& cache, Observer& observer);

}  // namespace lupi
