#include "pipeline/evaluate/learning_data.h"

namespace lupi {
namespace {

Indices items_with_rows(const ItemFeatures& features) {
  return indices_where(std::ssize(features.rows_of), [&](int i) { return !features.rows_of[i].empty(); });
}

/// Several paired sources make one view, side by side, for the items that have a twin in each.
ItemFeatures side_by_side(const ItemFeatures& left, const ItemFeatures& right) {
  ItemFeatures both{{Features(left.rows_of.size(), left.view.x.cols() + right.view.x.cols()), left.view.layout},
                    {}};
  both.view.x.leftCols(left.view.x.cols()) = mean_rows(left.view.x, left.rows_of);
  both.view.x.rightCols(right.view.x.cols()) = mean_rows(right.view.x, right.rows_of);
  both.view.layout.insert(both.view.layout.end(), right.view.layout.begin(), right.view.layout.end());
  for (int i = 0; i < std::ssize(left.rows_of); ++i)
    both.rows_of.emplace_back(left.rows_of[i].empty() || right.rows_of[i].empty() ? 0 : 1, i);
  return both;
}

/// The twins' features by main item.
ItemFeatures by_main_item(ItemFeatures twins, const std::vector<Indices>& twins_of) {
  std::vector<Indices> rows_of;
  rows_of.reserve(twins_of.size());
  for (const Indices& own : twins_of) rows_of.push_back(twins.rows(own).first);
  twins.rows_of = std::move(rows_of);
  return twins;
}

}  // namespace

Indices MainItems::given_test() const {
  return indices_where(std::ssize(items), [&](int i) { return items[i]->test; });
}

MainItems main_items(const Catalog& catalog, const Indices& chosen, const Ties& ties) {
  MainItems main;
  for (const int i : chosen) main.items.push_back(&catalog.main().items[i]);
  main.labels = {.classes = catalog.classes,
                 .labels = take(catalog.labels_of(catalog.main()), chosen),
                 .sets = take(ties.sets[0], chosen)};
  return main;
}

LearningData assemble(const Catalog& catalog, FeatureSet& features, const CopySets& copies,
                      bool pair_within_class) {
  const Ties ties = all_ties(catalog, copies);
  const Indices kept = items_with_rows(features[0].items);
  LearningData learning;
  learning.notes = ties.notes;
  learning.main = main_items(catalog, kept, ties);
  learning.main.copy_sets = take(copies[0], kept);

  Dataset& data = learning.dataset;
  data.item_labels = learning.main.labels;
  data.main = std::move(features[0].items);
  data.main.rows_of = take(data.main.rows_of, kept);

  for (std::size_t s = 1; s < catalog.sources.size(); ++s) {
    const Source& source = catalog.sources[s];
    ItemFeatures own = std::move(features[s].items);
    own.same_space = same_features(features[0].space, features[s].space);
    const Indices usable = items_with_rows(own);
    if (source.table.by_class) {
      data.attributes = {.values = take(source.table.features, own.rows(usable).first),
                         .labels = take(catalog.labels_of(source), usable),
                         .predicted = source.recipe[0].predicts_attributes()};
    } else if (source.spec.role == SourceSpec::Role::paired) {
      ItemFeatures twins = by_main_item(std::move(own), take(catalog.twins_of[s], kept));
      data.paired = data.paired ? side_by_side(*data.paired, twins) : std::move(twins);
    } else {
      own.rows_of = take(own.rows_of, usable);
      data.unpaired.push_back({.items = std::move(own),
                               .labels = take(catalog.labels_of(source), usable),
                               .sets = take(ties.sets[s], usable)});
    }
  }
  data.pair_within_class = pair_within_class && !data.paired && !data.attributes && !data.unpaired.empty();
  return learning;
}

}  // namespace lupi
