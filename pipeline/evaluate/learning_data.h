#pragma once

#include "pipeline/data/ties.h"
#include "pipeline/features/teacher_features.h"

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

  /// With several privileged sources: for each, the data without it. In the order of privileged_source_names.
  std::vector<Dataset> without_source{};
  /// The teacher's features as the main view, with its class texts and nothing else.
  std::optional<Dataset> teacher_alone{};
};

/// A different name for each privileged source, and last for the teacher.
Strings privileged_source_names(const Catalog& catalog);

/// Takes the matrices out of `features` and `teacher`, and leaves the rest.
LearningData assemble(const Catalog& catalog, FeatureSet& features, TeacherFeatures& teacher,
                      const CopySets& copies, bool pair_within_class);

}  // namespace lupi
