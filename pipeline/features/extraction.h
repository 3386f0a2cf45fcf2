#pragma once

#include "learn/dataset.h"
#include "pipeline/features/feature_space.h"
#include "pipeline/workers.h"

namespace lupi {

struct ExtractionOptions {
  Device device = Device::cpu;
  bool keep_features = true;  ///< Whether the features are wanted, or only the cache is to be filled.
  bool allow_alike = false;   ///< Whether many files may be blank, or have the same features.
  Workers workers{};
};

/// What came of one source.
struct SourceFeatures {
  ItemFeatures items;  ///< An item that is not wanted, or could not be read, has no rows.
  FeatureSpace space{};
  Vocabularies vocabularies{};
  std::vector<Skipped> skipped{};  ///< Those that the scan found, then those that could not be decoded.
  std::size_t extracted = 0;
  std::size_t cached = 0;
  /// Of one thread, from a file to its features, as measured when the cache was filled. 0 if it is not known.
  double seconds_per_input = 0;
};

/// In the order of the catalog's sources.
using FeatureSet = std::vector<SourceFeatures>;

/// Extracts what the cache lacks from hashed sources, each with its vocabularies. Throws if many files of a source
/// give blank pictures or the same features.
FeatureSet extract(std::span<const Source> sources, const std::vector<Vocabularies>& vocabularies,
                   const ExtractionOptions& options, Cache& cache, Observer& observer);

/// Adds rows below those that are there.
void append_rows(Features& all, const Features& rows);

/// An item's samples, from the rows that each part of the recipe gave it.
Features join_parts(const std::vector<Features>& parts, const Recipe& recipe, InputKind kind);

/// Throws if more than 5% of a source was skipped, or anything at all when `strict`.
void check_skipped(const Source& source, const std::vector<Skipped>& skipped, bool strict);

}  // namespace lupi
