#include "pipeline/data/catalog.h"

#include <set>
#include <unordered_map>

#include "core/random.h"
#include "core/spelling.h"
#include "learn/metrics.h"
#include "pipeline/data/classes.h"
#include "pipeline/data/hashing.h"
#include "pipeline/data/pairing.h"
#include "pipeline/data/tables/column_matching.h"
#include "pipeline/data/teacher_sources.h"
#include "pipeline/data/test_set.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

using Role = SourceSpec::Role;

constexpr std::size_t kMostNamesListed = 30;

/// Those of the main source's classes that the experiment uses.
Strings choose_classes(Strings classes, const DataOptions& data, int seed) {
  constexpr int kClassStream = 9;  // Keeps this draw apart from others with the same seed.
  if (!data.classes.empty()) {
    Strings chosen;
    for (const std::string& name : data.classes)
      chosen.push_back(contains(classes, name) ? name : class_named(name, classes));
    std::erase_if(classes, [&](const std::string& name) { return !contains(chosen, name); });
  } else if (data.random_classes) {
    classes = Random(seed, kClassStream).sample(classes, *data.random_classes);
    std::ranges::sort(classes, natural_less);
  }
  return classes;
}

/// Keeps the items of the chosen classes, and those without a label.
void select_main_items(Catalog& catalog) {
  Source& main = catalog.sources[0];
  const Indices labels = catalog.labels_of(main);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    Item& item = main.items[i];
    const bool of_another_class = !item.label.empty() && labels[i] == kUnlabelled;
    if (of_another_class) item.wanted = false;
  }
}

/// A twin is wanted if any of its main items is, and is a test item if any of them is.
void select_twins(const Source& main, Source& twins, const std::vector<Indices>& twins_of) {
  for (Item& twin : twins.items) {
    twin.wanted = false;
    twin.test = false;
  }

  std::size_t wanted = 0;
  std::size_t paired = 0;
  for (std::size_t i = 0; i < twins_of.size(); ++i) {
    const Item& item = main.items[i];
    if (item.wanted) ++wanted;
    if (item.wanted && !twins_of[i].empty()) ++paired;
    for (const int t : twins_of[i]) {
      if (item.wanted) twins.items[t].wanted = true;
      if (item.test) twins.items[t].test = true;
    }
  }

  if (paired == 0) fail("no item of the chosen classes has a twin in {}", twins.spec.path.string());
  // Rounded down, so that 100% means all.
  const double percent = std::floor(100.0 * static_cast<double>(paired) / static_cast<double>(wanted));
  twins.notes.push_back(
      fmt::format("pairs with {} of {} ({:.0f}%)", paired, counted(wanted, "main item"), percent));
}

/// Keeps the items of an unpaired source that are of the chosen classes. None of them is tested on.
void select_by_class(const Catalog& catalog, Source& source) {
  const Indices labels = catalog.labels_of(source);
  std::set<std::string> others;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    source.items[i].wanted = labels[i] != kUnlabelled;
    source.items[i].test = false;
    if (labels[i] == kUnlabelled && !source.items[i].label.empty()) others.insert(source.items[i].label);
  }

  const Vector counts = class_counts(labels, static_cast<int>(catalog.classes.size()));
  if (counts.sum() == 0) {
    fail("{} has none of the main source's classes ({}); it has {}", source.spec.path.string(),
         some_of(catalog.classes), others.empty() ? "no labels" : some_of({others.begin(), others.end()}));
  }

  constexpr std::size_t kMissingClassesNamed = 12;
  const Strings missing =
      take(catalog.classes, indices_where(counts.size(), [&](int c) { return counts[c] == 0; }));
  if (!missing.empty())
    source.notes.push_back("lacks these classes, which learn from the main view alone: " +
                           some_of(missing, kMissingClassesNamed));
  if (!others.empty()) source.notes.push_back("other classes left out: " + some_of({others.begin(), others.end()}));
}

/// Fits a source to the main one: by twins if it is paired, and otherwise by class.
void add_privileged_source(Catalog& catalog, Source source, const Strings& main_classes) {
  Source& main = catalog.sources[0];
  source.recipe = choose_recipe(source, main.recipe);
  if (source.table.by_class) source.spec.role = Role::unpaired;
  match_classes(source, main_classes);

  std::vector<Indices> twins_of;
  if (source.spec.role == Role::paired) {
    twins_of = pair_items(main, source);
    select_twins(main, source, twins_of);
  } else {
    check_labels(source);
    align_unpaired(main, source);
    select_by_class(catalog, source);
  }

  catalog.sources.push_back(std::move(source));
  catalog.twins_of.push_back(std::move(twins_of));
}

void check_attribute_tables(const Catalog& catalog) {
  const auto tables = std::ranges::count_if(catalog.sources, [](const Source& one) { return one.table.by_class; });
  const bool paired =
      std::ranges::any_of(catalog.sources, [](const Source& one) { return one.spec.role == Role::paired; });
  if (tables > 1) fail<UsageError>("give one class-attribute table, with the columns of all");
  if (tables > 0 && paired)
    fail<UsageError>("a class-attribute table takes the place of a paired source; give one or the other");
}

/// The classes that labels show, and those that only have a name: in --classes, or where there are no labels at
/// all, in the descriptions.
Strings with_named_classes(Strings classes, Strings names, const Descriptions& descriptions) {
  if (classes.empty() && names.empty()) {
    for (const auto& [name, text] : descriptions) names.push_back(name);
  }
  Strings unnamed = classes;
  std::erase_if(unnamed, [&](const std::string& one) { return find_class(one, names).has_value(); });
  for (const std::string& name : names) {
    if (find_class(name, classes)) continue;
    if (const auto meant = slip_for(name, unnamed)) fail_unknown("class", name, {*meant});
    classes.push_back(name);
  }
  std::ranges::sort(classes, natural_less);
  return classes;
}

/// With each class spelled as the source has it. A class that is not there is taken for a slip, unless some classes
/// were chosen from a file that may well describe more.
Descriptions matched_descriptions(const Descriptions& descriptions, const Strings& classes,
                                  const DataOptions& data) {
  Strings undescribed = classes;
  for (const auto& [name, text] : descriptions) std::erase(undescribed, find_class(name, classes).value_or(""));

  Descriptions matched;
  for (const auto& [name, text] : descriptions) {
    const std::optional<std::string> found = find_class(name, classes);
    if (!found && (data.classes.empty() || slip_for(name, undescribed)))
      fail_unknown("class in " + data.descriptions.string(), name, classes);
    if (found) matched.emplace_back(*found, text);
  }
  return matched;
}

/// Settles the classes of the main source, and returns them with those that the experiment leaves out.
Strings settle_main_classes(Catalog& catalog, const DataOptions& data, int seed, bool reads_texts,
                            const Descriptions& descriptions) {
  Source& main = catalog.sources[0];
  if (main.obstacle.empty() && data.classes.empty()) main.obstacle = obstacle_in_labels(main);
  const Strings labelled = settle_classes(main, data.classes);
  const Strings all = reads_texts ? with_named_classes(labelled, data.classes, descriptions) : labelled;
  if (all != labelled) match_classes(main, all);  // Test items may be of the new classes.
  if (all.empty() && !data.classes.empty() && input_kind(main.media) != InputKind::table) {
    fail<UsageError>(
        "{} has no labels; to learn these classes from their names, give a teacher that reads them, such as "
        "--teacher {}",
        main.spec.path.string(), kSuggestedTeacher);
  }

  catalog.classes = choose_classes(all, data, seed);
  catalog.named_only =
      indices_where(std::ssize(catalog.classes), [&](int c) { return !contains(labelled, catalog.classes[c]); });
  if (!catalog.named_only.empty()) {
    main.notes.push_back("these classes have no labelled item, and are learned from their names: " +
                         some_of(take(catalog.classes, catalog.named_only), kMostNamesListed));
  }

  select_main_items(catalog);
  if (std::ranges::none_of(main.items, &Item::wanted))
    fail("every item of {} is of another class than those in --classes, such as '{}'", main.spec.path.string(),
         labelled[0]);
  check_test_set(main, all, catalog.classes);
  return all;
}

}  // namespace

bool Catalog::teacher_reads_texts() const { return teacher && text_side_of(teacher->recipe); }

Indices Catalog::labels_of(const Source& source) const {
  std::unordered_map<std::string_view, int> numbers;
  for (int c = 0; c < std::ssize(classes); ++c) numbers[classes[c]] = c;

  Indices labels;
  for (const Item& item : source.items) {
    const auto found = numbers.find(item.label);
    labels.push_back(found != numbers.end() ? found->second : kUnlabelled);
  }
  return labels;
}

Catalog scan(const DataOptions& data, int seed, Cache& cache, Observer& observer) {
  ScanOptions options{
      .label = data.label_pattern, .group = data.group_pattern, .classes_named = !data.classes.empty()};
  Catalog catalog;
  catalog.sources.reserve(1 + data.privileged.size());  // So that `main` stays valid.
  catalog.twins_of.emplace_back();
  Source& main = catalog.sources.emplace_back(scan_source(data.main, options));
  if (!data.test.empty()) append_test_set(main, data.test, options);
  main.recipe = choose_recipe(main, {});

  const Recipe& text_recipe = text_side_of(data.teacher) ? data.teacher : main.recipe;
  const std::optional<std::size_t> text_side = text_side_of(text_recipe);
  if (!data.descriptions.empty() && !text_side)
    fail<UsageError>("--descriptions needs a network that reads texts, such as --teacher {}", kSuggestedTeacher);
  const Descriptions descriptions =
      data.descriptions.empty() ? Descriptions() : read_descriptions(data.descriptions);
  const Strings all_classes = settle_main_classes(catalog, data, seed, text_side.has_value(), descriptions);

  for (const SourceSpec& spec : data.privileged) {
    options.main = &main;
    // A paired folder gives its boxes, unless it is the main folder again, to be read with another recipe.
    options.boxes_if_present = spec.role == Role::paired && (spec.path != main.spec.path || spec.features.empty());
    add_privileged_source(catalog, scan_source(spec, options), all_classes);
  }
  check_attribute_tables(catalog);

  for (Source& source : catalog.sources) hash_inputs(source, cache, observer);
  if (!data.teacher.empty()) catalog.teacher = teacher_source(main, data.teacher);
  if (to_string(data.teacher) == to_string(main.recipe))
    main.notes.emplace_back(
        "the teacher is the main network itself, so it knows nothing that the student does not");
  if (text_side && !catalog.classes.empty()) {
    const Descriptions matched = matched_descriptions(descriptions, all_classes, data);
    if (!matched.empty()) main.notes.push_back(counted(matched.size(), "description") + " read in place of names");
    catalog.class_texts = class_text_source(catalog.classes, matched, text_recipe[*text_side]);
    hash_inputs(*catalog.class_texts, cache, observer);
  }
  return catalog;
}

void check_labels(const Source& source) {
  if (!source.obstacle.empty()) fail("cannot learn from {}: {}", source.spec.path.string(), source.obstacle);
}

}  // namespace lupi
