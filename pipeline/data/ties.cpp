#include "pipeline/data/ties.h"

#include <boost/pending/disjoint_sets.hpp>
#include <unordered_map>

#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// Twins are tied through their main items, and class attributes to nothing.
bool has_own_ties(const Source& source) {
  return source.spec.role != SourceSpec::Role::paired && !source.table.by_class;
}

std::vector<Digest> contents_of_item(const Source& source, const Item& item) {
  // Different texts may well have a line in common.
  if (source.media == Media::texts) {
    Hasher whole;
    for (const Input& input : item.inputs) whole.add(input.content);
    return {whole.digest()};
  }

  std::vector<Digest> contents;
  contents.reserve(item.inputs.size() + item.table_rows.size());
  for (const Input& input : item.inputs) contents.push_back(input.content);
  for (const int row : item.table_rows)
    contents.push_back(digest_of(bytes_of(source.table.features.row(row).data(), source.table.features.cols())));
  std::erase(contents, Digest());
  return contents;
}

bool labels_conflict(const Item& one, const Item& other) {
  return !one.label.empty() && !other.label.empty() && one.label != other.label &&
         name_key(one.label) != name_key(other.label);
}

/// Joins the items of all sources, which are numbered one source after another, into connected sets.
class TieFinder {
 public:
  explicit TieFinder(const Catalog& catalog) : catalog_(catalog) {
    for (const Source& source : catalog.sources)
      firsts_.push_back(firsts_.back() + static_cast<int>(source.items.size()));
    sets_ = boost::disjoint_sets_with_storage<>(firsts_.back());
  }

  void tie_names(std::size_t s) {
    const Source& source = catalog_.sources[s];
    for (int i = 0; i < std::ssize(source.items); ++i) {
      const Item& item = source.items[i];
      if (!item.wanted || !has_own_ties(source)) continue;
      if (!item.group.empty()) tie(firsts_[s] + i, Hasher().add(item.group).digest());
      if (!item.folder.empty()) tie(firsts_[s] + i, Hasher().add(s).add(item.folder).digest());
    }
    for (int i = 0; i < std::ssize(catalog_.twins_of[s]); ++i) {
      for (const int twin : catalog_.twins_of[s][i]) sets_.union_set(i, firsts_[s] + twin);
    }
  }

  void tie_contents(std::size_t s) {
    const Source& source = catalog_.sources[s];
    for (int i = 0; i < std::ssize(source.items); ++i) {
      const Item& item = source.items[i];
      if (!item.wanted || !has_own_ties(source)) continue;
      for (const Digest& content : contents_of_item(source, item)) {
        const int first_with_content = tie(firsts_[s] + i, content);
        const int first = first_with_content - firsts_[s];
        const bool in_this_source = first >= 0;
        if (in_this_source && labels_conflict(source.items[first], item))
          conflicts_.push_back(fmt::format("{} = {}", source.items[first].id, item.id));
      }
    }
  }

  /// An unpaired copy of a test item's twin is as much a leak as a copy of the item.
  void tie_twins_contents(std::size_t s) {
    if (catalog_.sources[s].media == Media::texts) return;  // One caption may describe any number of items.
    for (int i = 0; i < std::ssize(catalog_.twins_of[s]); ++i) {
      for (const int twin : catalog_.twins_of[s][i]) {
        for (const Input& input : catalog_.sources[s].items[twin].inputs) {
          if (input.content != Digest()) tie(i, input.content);
        }
      }
    }
  }

  void tie_copies(const CopySets& copies) {
    std::unordered_map<int, std::pair<int, const Item*>> originals;
    for (std::size_t s = 0; s < copies.size(); ++s) {
      for (int i = 0; i < std::ssize(copies[s]); ++i) {
        if (copies[s][i] == kNoCopies) continue;
        const Item& item = catalog_.sources[s].items[i];
        const int own = firsts_[s] + i;
        const auto [first, original] = originals.try_emplace(copies[s][i], own, &item).first->second;
        if (sets_.find_set(first) == sets_.find_set(own)) continue;
        sets_.union_set(first, own);
        new_copies_.push_back(fmt::format("{} = {}", item.id, original->id));
      }
    }
  }

  Ties ties() {
    Ties found;
    for (std::size_t s = 0; s < catalog_.sources.size(); ++s) {
      Indices& sets = found.sets.emplace_back();
      for (int item = firsts_[s]; item < firsts_[s + 1]; ++item)
        sets.push_back(static_cast<int>(sets_.find_set(item)));
    }

    if (!conflicts_.empty()) found.notes.push_back("identical items have different labels: " + some_of(conflicts_));
    if (const std::size_t count = new_copies_.size(); count > 0) {
      found.notes.push_back(fmt::format("{} near-{} tied, so that no split parts a copy from its original: {}",
                                        count, count == 1 ? "copy" : "copies", some_of(new_copies_, 3)));
    }
    return found;
  }

 private:
  /// Ties an item to the first one that had this key, and returns that one.
  int tie(int item, const Digest& key) {
    const int first = first_with_.try_emplace(key, item).first->second;
    sets_.union_set(item, first);
    return first;
  }

  const Catalog& catalog_;
  Indices firsts_{0};  ///< The number of each source's first item.
  boost::disjoint_sets_with_storage<> sets_;
  std::unordered_map<Digest, int> first_with_;
  Strings conflicts_;
  Strings new_copies_;  ///< The near-copies that nothing else had tied.
};

}  // namespace

Ties ties_by_name(const Catalog& catalog) {
  TieFinder finder(catalog);
  for (std::size_t s = 0; s < catalog.sources.size(); ++s) finder.tie_names(s);
  return finder.ties();
}

Ties all_ties(const Catalog& catalog, const CopySets& copies) {
  TieFinder finder(catalog);
  for (std::size_t s = 0; s < catalog.sources.size(); ++s) {
    finder.tie_names(s);
    finder.tie_contents(s);
    finder.tie_twins_contents(s);
  }
  finder.tie_copies(copies);
  return finder.ties();
}

}  // namespace lupi
