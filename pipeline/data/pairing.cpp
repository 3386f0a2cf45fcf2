#include "pipeline/data/pairing.h"

#include <set>
#include <unordered_map>

#include "extract/unicode.h"
#include "pipeline/data/folder_layout.h"
#include "pipeline/data/names.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/tables/metadata_twins.h"

namespace lupi {
namespace {

using Lookup = std::unordered_map<std::string, Indices>;

std::string exact_id(const std::string& id) {
  std::string path = composed(id);
  std::ranges::replace(path, '\\', '/');
  return path;
}

/// Tables often list file names.
std::string id_without_extension(const std::string& id) { return id_of(exact_id(id)); }

/// Without the class's spelling, and without folders such as `images` and `labels`.
std::string loose_id(const std::string& id) {
  const std::string path = id_without_extension(id);
  Strings folders = split(parent_of(path), '/');
  std::erase_if(folders, [](const std::string& name) { return name.empty() || names_kind_of_file(name); });
  for (std::string& name : folders) name = name_key(case_folded(name));
  folders.emplace_back(stem_of(path));
  return join(folders, "/");
}

std::string last_part(const std::string& id) { return std::string(stem_of(id_without_extension(id))); }

/// A list may give paths from where it lies, such as photos/cat/a.jpg. This is their id in the main folder.
std::string id_within(const fs::path& main, const fs::path& list, const std::string& id) {
  const fs::path file = (list.parent_path() / exact_id(id)).lexically_normal();
  return id_of(file.lexically_relative(main.lexically_normal()).native());
}

template <class Key>
Lookup lookup_by(const Source& source, const Key& key) {
  Lookup lookup;
  for (int i = 0; i < std::ssize(source.items); ++i) lookup[key(source.items[i].id)].push_back(i);
  return lookup;
}

/// The main item whose id ends as the twin's does, if no other item on either side has that ending.
std::optional<int> unique_namesake(const Item& twin, const Source& main, const Lookup& main_names,
                                   const Lookup& twin_names, bool names_repeat) {
  const auto same = main_names.find(last_part(twin.id));
  if (same == main_names.end() || same->second.size() != 1 || twin_names.at(same->first).size() != 1)
    return std::nullopt;

  const std::string& label = main.items[same->second[0]].label;
  const bool classes_differ = !label.empty() && !twin.label.empty() && label != twin.label;
  if (names_repeat && classes_differ) return std::nullopt;
  return same->second[0];
}

/// Tries three rules in turn: the same id, spelt ever more loosely; the same unique last part; the same capture.
std::vector<Indices> pair_by_name(const Source& main, const Source& twins) {
  constexpr std::array kIdForms{exact_id, id_without_extension, loose_id};
  std::vector<Lookup> by_id;
  by_id.reserve(kIdForms.size());
  for (const auto form : kIdForms) by_id.push_back(lookup_by(main, form));

  const Lookup by_name = lookup_by(main, last_part);
  const Lookup twin_names = lookup_by(twins, last_part);
  // Where names repeat from class to class, one that happens to be unique proves nothing across two classes.
  const bool names_repeat = by_name.size() < main.items.size() || twin_names.size() < twins.items.size();

  constexpr const char* kMatchesNothing = "$^";
  const Capture capture(twins.spec.pair_by.empty() ? kMatchesNothing : twins.spec.pair_by, "--pair-by");
  const Lookup by_capture = twins.spec.pair_by.empty() ? Lookup() : lookup_by(main, capture);

  const bool twins_are_listed = fs::is_regular_file(twins.spec.path);
  const Lookup& by_bare_id = by_id[1];

  const auto owners_of = [&](const Item& twin) -> Indices {
    for (std::size_t f = 0; f < kIdForms.size(); ++f) {
      if (const auto same = by_id[f].find(kIdForms[f](twin.id)); same != by_id[f].end()) return same->second;
    }

    if (twins_are_listed) {
      const auto same = by_bare_id.find(id_within(main.spec.path, twins.spec.path, twin.id));
      if (same != by_bare_id.end()) return same->second;
    }

    if (const auto namesake = unique_namesake(twin, main, by_name, twin_names, names_repeat)) return {*namesake};

    const auto same = by_capture.find(capture(twin.id));
    return same != by_capture.end() && !same->first.empty() ? same->second : Indices();
  };

  std::vector<Indices> twins_of(main.items.size());
  for (int t = 0; t < std::ssize(twins.items); ++t) {
    for (const int owner : owners_of(twins.items[t])) twins_of[owner].push_back(t);
  }
  return twins_of;
}

/// A table's own items, without those of --test, in the order of its rows.
Indices items_by_row(const Source& table) {
  Indices items = indices_where(std::ssize(table.items), [&](int i) { return !table.items[i].external; });
  std::ranges::sort(items, {}, [&](int i) { return table.items[i].table_rows[0]; });
  return items;
}

/// Whether the ids only number the rows: from 0, as pandas does, or from 1, as R does.
bool ids_count_rows(const FeatureTable& table) {
  const std::optional<double> first = to_number(table.ids[0]);
  if (first != 0 && first != 1) return false;
  for (std::size_t row = 0; row < table.ids.size(); ++row) {
    if (to_number(table.ids[row]) != *first + static_cast<double>(row)) return false;
  }
  return true;
}

bool pairs_by_row(const Source& main, const Source& twins) {
  if (input_kind(main.media) != InputKind::table || input_kind(twins.media) != InputKind::table) return false;
  if (main.table.ids.empty() || twins.table.ids.empty()) return true;
  const bool one_start = to_number(main.table.ids[0]) == to_number(twins.table.ids[0]);
  const bool any_index = main.table.ids_are_index || twins.table.ids_are_index;
  return any_index && !one_start && ids_count_rows(main.table) && ids_count_rows(twins.table);
}

std::vector<Indices> pair_by_row(const Source& main, Source& twins) {
  const Indices own = items_by_row(main);
  const Indices others = items_by_row(twins);
  if (own.size() != others.size()) {
    fail("{} and {} pair by row, having no ids in common, but hold {} and {} items; add an id column",
         main.spec.path.string(), twins.spec.path.string(), own.size(), others.size());
  }
  twins.notes.emplace_back("paired by row, having no ids in common with the main source");

  std::vector<Indices> twins_of(main.items.size());
  for (std::size_t row = 0; row < own.size(); ++row) twins_of[own[row]] = {others[row]};
  return twins_of;
}

/// Row numbers pair anything with anything, so the labels must bear them out. A few may have been corrected in one
/// file only.
void check_labels_agree(const Source& main, const Source& twins, const std::vector<Indices>& twins_of) {
  constexpr std::size_t kOneDifferenceIn = 4;
  std::set<std::string_view> classes;
  for (const Item& item : main.items) classes.insert(item.label);
  classes.erase("");

  std::size_t compared = 0;
  std::size_t differing = 0;
  for (std::size_t i = 0; i < twins_of.size(); ++i) {
    for (const int twin : twins_of[i]) {
      if (main.items[i].label.empty() || !classes.contains(twins.items[twin].label)) continue;
      ++compared;
      if (main.items[i].label != twins.items[twin].label) ++differing;
    }
  }
  if (kOneDifferenceIn * differing <= compared) return;
  fail("{} and {} pair by their row numbers, but their labels differ in {} rows; give both an id column",
       main.spec.path.string(), twins.spec.path.string(), differing);
}

void attach_images(const Source& main, Source& boxes, const std::vector<Indices>& twins_of) {
  for (std::size_t i = 0; i < twins_of.size(); ++i) {
    const std::vector<Input>& inputs = main.items[i].inputs;
    for (const int twin : twins_of[i]) {
      Input& box = boxes.items[twin].inputs[0];
      if (inputs.size() == 1 && inputs[0].kind == InputKind::image) box.files = inputs[0].files;
      if (box.files.empty())
        fail("the boxes in {} need images: as the main source, or beside them", boxes.spec.path.string());
    }
  }
}

}  // namespace

ItemNames::ItemNames(const Source& source) {
  for (const Item& item : source.items) names_.insert(last_part(item.id));
}

bool ItemNames::has(const std::string& id) const { return names_.contains(last_part(id)); }

std::vector<Indices> pair_items(const Source& main, Source& twins) {
  const bool by_row = pairs_by_row(main, twins);
  std::vector<Indices> twins_of = by_row ? pair_by_row(main, twins) : pair_by_name(main, twins);
  if (by_row || main.table.ids_are_index || twins.table.ids_are_index) check_labels_agree(main, twins, twins_of);
  if (std::ranges::all_of(twins_of, &Indices::empty)) {
    fail(
        "no item of {} pairs with a main item: ids are like '{}' there and '{}' here; give --pair-by REGEX, or use "
        "--unpaired",
        twins.spec.path.string(), twins.items[0].id, main.items[0].id);
  }
  if (twins.media == Media::boxes) attach_images(main, twins, twins_of);
  settle_metadata_twins(main, twins, twins_of);
  return twins_of;
}

}  // namespace lupi
