#pragma once

#include "pipeline/data/ties.h"
#include "pipeline/features/extraction.h"

namespace lupi {

/// The items that splits are drawn from, in id order. They point into a catalog.
struct MainItems {
  std::vector<const Item*> items;
  ItemLabels labels;
  Indices copy_sets{};  ///< Empty until near-copies have been looked for.

  /// The items of a given test set.
  Indices given_test() const;
};

/// These items of the main source.
MainItems main_items(const Catalog& catalog, const Indices& chosen, const Ties& ties);

/// The items that have features, in the terms of learn/.
struct LearningData {
  MainItems main;
  Dataset dataset;
  Strings notes{};
};

/// Takes the matrices out of `features`, and leaves the rest.
LearningData assemble(const Catalog& catalog, FeatureSet& features, const CopySets& copies, bool pair_within_class);

}  // namespace lupi
