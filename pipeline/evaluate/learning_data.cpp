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

/// Adds privileged sources to data sets.
class SourceAdder {
 public:
  SourceAdder(const Catalog& catalog, const Ties& ties, const Indices& kept)
      : catalog_(catalog), ties_(ties), kept_(kept) {}

  void add(std::size_t s, ItemFeatures features, Dataset& data) const {
    const Source& source = catalog_.sources[s];
    const Indices usable = items_with_rows(features);
    if (source.table.by_class) {
      data.attributes = {.values = take(source.table.features, features.rows(usable).first),
                         .labels = take(catalog_.labels_of(source), usable),
                         .predicted = source.recipe[0].predicts_attributes()};
    } else if (source.spec.role == SourceSpec::Role::paired) {
      ItemFeatures twins = by_main_item(std::move(features), take(catalog_.twins_of[s], kept_));
      data.paired = data.paired ? side_by_side(*data.paired, twins) : std::move(twins);
    } else {
      features.rows_of = take(features.rows_of, usable);
      data.unpaired.push_back({.items = std::move(features),
                               .labels = take(catalog_.labels_of(source), usable),
                               .sets = take(ties_.sets[s], usable)});
    }
  }

 private:
  const Catalog& catalog_;
  const Ties& ties_;
  const Indices& kept_;
};

/// The main items that both the main network and any teacher could read.
Indices usable_items(const ItemFeatures& main, const TeacherFeatures& teacher) {
  Indices kept = items_with_rows(main);
  if (teacher.pictures) std::erase_if(kept, [&](int i) { return teacher.pictures->items.rows_of[i].empty(); });
  return kept;
}

ItemFeatures of_items(ItemFeatures features, const Indices& kept) {
  features.rows_of = take(features.rows_of, kept);
  return features;
}

Dataset without_teacher(Dataset data) {
  data.teacher.reset();
  if (data.class_texts && data.class_texts->in_teacher_view) data.class_texts.reset();
  return data;
}

Dataset teacher_alone(const Dataset& data) {
  Dataset alone{.item_labels = data.item_labels, .main = *data.teacher};
  if (data.class_texts && data.class_texts->in_teacher_view) {
    alone.class_texts = data.class_texts;
    alone.class_texts->in_teacher_view = false;
  }
  return alone;
}

void allow_pairs_within_class(Dataset& data, bool asked) {
  data.pair_within_class = asked && !data.paired && !data.attributes && !data.unpaired.empty();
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
                 .sets = take(ties.sets[0], chosen),
                 .named_only = catalog.named_only};
  return main;
}

Strings privileged_source_names(const Catalog& catalog) {
  const std::string teacher = "teacher";
  Strings names;
  for (std::size_t s = 1; s < catalog.sources.size(); ++s) {
    const fs::path& path = catalog.sources[s].spec.path;
    const std::string name = (path.has_filename() ? path : path.parent_path()).stem();
    names.push_back(name == teacher || contains(names, name) ? fmt::format("{}-{}", name, s) : name);
  }
  if (catalog.teacher) names.push_back(teacher);
  return names;
}

LearningData assemble(const Catalog& catalog, FeatureSet& features, TeacherFeatures& teacher,
                      const CopySets& copies, bool pair_within_class) {
  const Ties ties = all_ties(catalog, copies);
  const Indices kept = usable_items(features[0].items, teacher);
  LearningData learning;
  learning.notes = ties.notes;
  learning.main = main_items(catalog, kept, ties);
  learning.main.copy_sets = take(copies[0], kept);

  Dataset& data = learning.dataset;
  data.item_labels = learning.main.labels;
  data.main = of_items(std::move(features[0].items), kept);
  data.class_texts = teacher.class_texts;
  if (teacher.pictures) {
    data.teacher = of_items(std::move(teacher.pictures->items), kept);
    learning.teacher_alone = teacher_alone(data);
  }

  std::vector<Dataset>& without = learning.without_source;
  if (const std::size_t count = privileged_source_names(catalog).size(); count > 1) without.assign(count, data);
  if (data.teacher && !without.empty()) without.back() = without_teacher(std::move(without.back()));

  const SourceAdder adder(catalog, ties, kept);
  for (std::size_t s = 1; s < catalog.sources.size(); ++s) {
    features[s].items.same_space = same_features(features[0].space, features[s].space);
    for (std::size_t other = 0; other < without.size(); ++other) {
      if (other != s - 1) adder.add(s, features[s].items, without[other]);
    }
    adder.add(s, std::move(features[s].items), data);
  }
  allow_pairs_within_class(data, pair_within_class);
  return learning;
}

}  // namespace lupi
