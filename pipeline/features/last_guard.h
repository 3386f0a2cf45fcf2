#pragma once

#include "pipeline/cache/cache.h"
#include "pipeline/data/source.h"

namespace lupi {

// Many different files that all come out the same were almost surely misread, in some way that no reader noticed.

/// Throws if many of a source's files give blank pictures. It decodes only a few, unless one of those is blank.
void refuse_blank_pictures(const Source& source, Cache& cache, Observer& observer);

/// Gives a digest of an input's features, if it has any.
using FeaturesOf = std::function<std::optional<Digest>(const Input&)>;

/// Throws if many of a source's files have the same features.
void refuse_equal_features(const Source& source, const FeaturesOf& features_of, Cache& cache, Observer& observer);

}  // namespace lupi
