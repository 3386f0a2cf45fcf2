#pragma once

#include "learn/feature_map.h"
#include "learn/splits.h"

namespace lupi {

/// Items, each with one or more rows of a view: a photo has one, an object one for each of its views.
struct ItemFeatures {
  FeatureMatrix view;
  std::vector<RowNumbers> rows_of;
  bool same_space = false;  ///< Whether the features come from the main view's recipe.

  /// The rows of these items, and for each row the item that it belongs to.
  std::pair<RowNumbers, ItemNumbers> rows(const ItemNumbers& items) const;
};

struct UnpairedItems {
  ItemFeatures items;
  ClassLabels labels;
  GroupNumbers sets;  ///< Numbered with the main items' sets, since the two can be tied.
};

/// Every item of an experiment, before any split.
struct Dataset {
  ItemLabels item_labels;
  ItemFeatures main;
  std::optional<ItemFeatures> paired{};  ///< Indexed by main item.
  std::vector<UnpairedItems> unpaired{};
  std::optional<ClassAttributes> attributes{};
  /// Whether each labelled item gets a twin of its class from the first unpaired source, for the paired methods.
  bool pair_within_class = false;
  std::optional<ItemFeatures> teacher{};  ///< Indexed by main item, each of which has rows in it.
  std::optional<ClassTexts> class_texts{};

  /// The twins of the methods that know nothing of teachers: the teacher serves where there are no others.
  const std::optional<ItemFeatures>& twins() const {
    return paired || attributes || pair_within_class ? paired : teacher;
  }
};

struct DrawOptions {
  int privileged_per_class = 0;  ///< 0 keeps every unpaired item.
  bool with_unlabelled = true;
  std::uint64_t seed = 0;
};

/// Gathers what a method may learn from in one split. That leaves out the test items, their twins, and every
/// unpaired item that is tied to one of them.
TrainingSet training_set(const Dataset& data, const Split& split, const Task& task, const DrawOptions& options);

/// How many unpaired items are tied to a test item.
int count_tied_to_test(const Dataset& data, const Split& split);

/// A row of scores for each item: the mean over its rows.
Matrix score_items(const Model& model, const ItemFeatures& main, const ItemNumbers& items,
                   const ItemFeatures* paired = nullptr);

}  // namespace lupi
