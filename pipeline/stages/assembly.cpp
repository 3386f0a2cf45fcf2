#include "pipeline/stages/assembly.h"

#include <boost/pending/disjoint_sets.hpp>

#include "core/random.h"
#include "pipeline/console.h"
#include "pipeline/tables/feature_space.h"

namespace lupi {
namespace {

using Role = SourceSpec::Role;

/// The connected sets of all sources' items: tied by group, by folder, by content, as near-copies or by a twin in
/// common.
class Ties {
 public:
  explicit Ties(const Study& study) {
    for (const Source& source : study.sources)
      firsts_.push_back(firsts_.back() + static_cast<int>(source.items.size()));
    sets_ = boost::disjoint_sets_with_storage<>(firsts_.back());
    for (std::size_t s = 0; s < study.sources.size(); ++s) {
      if (study.sources[s].spec.role != Role::paired && !study.sources[s].table.by_class)
        tie_source(study.sources[s], s);
      for (int i = 0; i < std::ssize(study.twins_of[s]); ++i) {
        for (const int twin : study.twins_of[s][i]) {
          sets_.union_set(i, firsts_[s] + twin);
          // An unpaired copy of a test item's twin is as much a leak as a copy of the item.
          for (const Input& input : study.sources[s].items[twin].inputs) {
            if (input.content != Digest()) tie(i, input.content);
          }
        }
      }
    }
    tie_copies(study);
  }

  int set_of(std::size_t source, int item) { return static_cast<int>(sets_.find_set(firsts_[source] + item)); }
  const Strings& conflicts() const { return conflicts_; }
  /// The near-copies that nothing else had tied.
  const Strings& copies() const { return copies_; }

 private:
  int tie(int item, const Digest& by) {
    const int first = first_with_.try_emplace(by, item).first->second;
    sets_.union_set(item, first);
    return first;
  }

  void tie_source(const Source& source, std::size_t number) {
    for (int i = 0; i < std::ssize(source.items); ++i) {
      const Item& item = source.items[i];
      if (!item.wanted) continue;
      if (!item.group.empty()) tie(firsts_[number] + i, Hasher().add(item.group).digest());
      if (!item.folder.empty()) tie(firsts_[number] + i, Hasher().add(number).add(item.folder).digest());
      std::vector<Digest> contents;
      contents.reserve(item.inputs.size() + item.table_rows.size());
      for (const Input& input : item.inputs) contents.push_back(input.content);
      for (const int row : item.table_rows)
        contents.push_back(
            digest_of(bytes_of(source.table.features.row(row).data(), source.table.features.cols())));
      std::erase(contents, Digest());
      for (const Digest& content : contents) {
        const int first = tie(firsts_[number] + i, content) - firsts_[number];
        const Item& other = source.items[first >= 0 ? first : i];
        if (!item.label.empty() && !other.label.empty() && other.label != item.label &&
            name_key(other.label) != name_key(item.label)) {
          conflicts_.push_back(fmt::format("{} = {}", other.id, item.id));
        }
      }
    }
  }

  void tie_copies(const Study& study) {
    std::unordered_map<int, std::pair<int, const Item*>> originals;
    int number = 0;
    for (const Source& source : study.sources) {
      for (const Item& item : source.items) {
        const int own = number++;
        if (item.copy_set < 0) continue;
        const auto [first, original] = originals.try_emplace(item.copy_set, own, &item).first->second;
        if (sets_.find_set(first) == sets_.find_set(own)) continue;
        sets_.union_set(first, own);
        copies_.push_back(fmt::format("{} = {}", item.id, original->id));
      }
    }
  }

  Indices firsts_{0};
  boost::disjoint_sets_with_storage<> sets_;
  std::unordered_map<Digest, int> first_with_;
  Strings conflicts_;
  Strings copies_;
};

/// One row for each wanted item, and no columns.
ItemFeatures placeholder(const Source& source) {
  ItemFeatures view{{Features(source.items.size(), 0), planned_layout(source)}, {}};
  for (int i = 0; i < std::ssize(source.items); ++i) view.rows_of.emplace_back(source.items[i].wanted ? 1 : 0, i);
  return view;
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

}  // namespace

bool Assembly::has_fixed_test() const {
  return std::ranges::any_of(items, [](const Item* item) { return item->test && !item->label.empty(); });
}

Assembly assemble(const Study& study, std::vector<Extracted> features, const Experiment& experiment) {
  const bool planning = features.empty();
  const auto view_of = [&](std::size_t s) {
    return planning ? placeholder(study.sources[s]) : std::move(features[s].items);
  };
  const auto usable = [](const ItemFeatures& view) {
    return indices_where(std::ssize(view.rows_of), [&](int i) { return !view.rows_of[i].empty(); });
  };
  Ties ties(study);
  // Not one nested initialiser: GCC 15 would destroy its first part twice if view_of threw.
  Assembly result;
  result.data.item_labels.classes = study.classes;
  result.data.main = view_of(0);
  Dataset& data = result.data;
  const Indices kept = usable(data.main);
  data.main.rows_of = take(data.main.rows_of, kept);
  data.item_labels.labels = take(study.labels_of(study.main()), kept);
  for (const int i : kept) {
    result.items.push_back(&study.main().items[i]);
    data.item_labels.sets.push_back(ties.set_of(0, i));
  }

  for (std::size_t s = 1; s < study.sources.size(); ++s) {
    const Source& source = study.sources[s];
    ItemFeatures view = view_of(s);
    view.same_space = in_same_space(study.main(), source);
    const Indices own = usable(view);
    if (source.table.by_class) {
      if (data.attributes) fail<UsageError>("give one class-attribute table, with the columns of all");
      data.attributes = {take(source.table.features, view.rows(own).first), take(study.labels_of(source), own),
                         source.recipe[0].type->name == "dap"};
      if (planning) data.attributes->values = source.table.features.topRows(std::ssize(own));
    } else if (source.spec.role == Role::paired) {
      std::vector<Indices> rows_of;
      rows_of.reserve(kept.size());
      for (const int i : kept) rows_of.push_back(view.rows(study.twins_of[s][i]).first);
      view.rows_of = std::move(rows_of);
      data.paired = data.paired ? side_by_side(*data.paired, view) : std::move(view);
    } else {
      view.rows_of = take(view.rows_of, own);
      UnpairedItems& collection = data.unpaired.emplace_back(std::move(view), take(study.labels_of(source), own));
      for (const int i : own) collection.sets.push_back(ties.set_of(s, i));
    }
  }
  if (data.paired && data.attributes)
    fail<UsageError>("a class-attribute table takes the place of a paired source; give one or the other");
  data.pair_within_class =
      experiment.options.flag("pair-within-class") && !data.paired && !data.attributes && !data.unpaired.empty();
  if (!ties.conflicts().empty())
    result.notes.push_back("identical items have different labels: " + some_of(ties.conflicts()));
  if (const std::size_t count = ties.copies().size(); count > 0) {
    result.notes.push_back(fmt::format("{} near-{} tied, so that no split parts a copy from its original: {}",
                                       count, count == 1 ? "copy" : "copies", some_of(ties.copies(), 3)));
  }
  return result;
}

}  // namespace lupi
