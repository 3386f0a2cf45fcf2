#pragma once

#include "pipeline/features/vocabularies.h"

namespace lupi {

/// What a source's columns mean.
struct FeatureSpace {
  Layout layout;
  /// What made the features: the recipe, with its weights and vocabularies. An export records it, and for any other
  /// table it is empty.
  std::string origin;
  bool is_table = false;
  bool has_main_columns = false;  ///< A table that data/tables/column_matching.h has matched with the main table.
};

/// The one meaning of "the same features".
bool same_features(const FeatureSpace& main, const FeatureSpace& other);

/// The space that a source's features will have. `vocabularies` is empty while they are not yet known.
FeatureSpace feature_space(const Source& source, const Vocabularies& vocabularies);

}  // namespace lupi
