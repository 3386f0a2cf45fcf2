#include "pipeline/data/test_set.h"

#include <set>
#include <unordered_set>

#include "pipeline/data/tables/table_source.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// The test set is read as the main source is, except that a model of meshes is there to be used on photos.
Source scan_test_set(const Source& main, const fs::path& path, const ScanOptions& options) {
  SourceSpec spec = main.spec;
  spec.path = path;
  spec.media = main.media;
  if (main.media != Media::meshes) return scan_source(spec, options);

  spec.media.reset();
  Source test = scan_source(spec, options);
  const InputKind kind = input_kind(test.media);
  if (kind != InputKind::mesh && kind != InputKind::image)
    fail("{} holds {}; a model of meshes is tested on meshes or pictures", path.string(), name_of(test.media));
  return test;
}

void leave_out_own_test_items(Source& main, const fs::path& test_path) {
  const std::string inside_test = (test_path / "").native();
  std::size_t count = 0;
  for (Item& item : main.items) {
    const bool has_file = !item.inputs.empty() && !item.inputs[0].files.empty();
    const bool in_test_folder = has_file && item.inputs[0].files[0].native().starts_with(inside_test);
    item.test = item.part == Part::test || in_test_folder;
    item.wanted = !item.test;
    if (item.test && !in_test_folder) ++count;
  }

  // A table's rows stay in their places, since twins may pair by row.
  std::erase_if(main.items, [](const Item& item) { return !item.wanted && item.table_rows.empty(); });
  if (count > 0)
    main.notes.push_back(
        fmt::format("its own test part, {}, is left out in favour of --test", counted(count, "item")));
}

void note_what_is_tested(Source& main) {
  std::set<Part> tested;
  bool any_given = false;
  for (const Item& item : main.items) {
    any_given = any_given || item.test || item.part == Part::validation;
    if (item.test && item.wanted && !item.label.empty()) tested.insert(item.external ? Part::none : item.part);
  }

  if (tested.empty() && any_given) {
    main.notes.emplace_back(
        "the items given for testing have no labels of these classes, so random splits are used");
  } else if (!tested.empty() && !tested.contains(Part::none)) {
    main.notes.push_back(fmt::format("the given split is used, with its {} part for testing",
                                     tested.contains(Part::test) ? "test" : "validation"));
  }
}

}  // namespace

void append_test_set(Source& main, const fs::path& path, const ScanOptions& options) {
  Source test = scan_test_set(main, path, options);
  if (input_kind(main.media) == InputKind::table) append_test_rows(main, test);
  leave_out_own_test_items(main, path);

  std::unordered_set<std::string> ids;
  for (const Item& item : main.items) ids.insert(item.id);
  const bool clash = std::ranges::any_of(test.items, [&](const Item& item) { return ids.contains(item.id); });
  for (Item& item : test.items) {
    if (clash) item.id.insert(0, "test/");
    if (!item.folder.empty()) item.folder.insert(0, "test/");
    item.test = true;
    item.external = true;
    item.part = Part::test;
    main.items.push_back(std::move(item));
  }
  sort_items(main.items);
  std::ranges::move(test.skipped, std::back_inserter(main.skipped));
  std::ranges::move(test.strays, std::back_inserter(main.strays));
}

void check_test_set(Source& main, const Strings& training_classes, const Strings& chosen) {
  const std::set<std::string> trained(training_classes.begin(), training_classes.end());
  std::set<std::string> untested(chosen.begin(), chosen.end());
  std::set<std::string> untrained;
  for (const Item& item : main.items) {
    if (!item.test || item.label.empty()) continue;
    untested.erase(item.label);
    if (!trained.contains(item.label)) untrained.insert(item.label);
  }
  if (!trained.empty()) note_what_is_tested(main);
  if (untrained.empty()) return;

  const std::string only_tested = some_of({untrained.begin(), untrained.end()});
  main.notes.push_back("left out, being only in the test set: " + only_tested);
  if (untested.empty() || !main.obstacle.empty()) return;
  main.obstacle = fmt::format(
      "the test set has the classes {} and the training side has {}; give them the same names, or list those that "
      "both have in --classes",
      only_tested, some_of({untested.begin(), untested.end()}));
}

}  // namespace lupi
