#include "pipeline/stages/scan.h"

#include <set>
#include <unordered_map>

#include "core/random.h"
#include "learn/metrics.h"
#include "pipeline/console.h"
#include "pipeline/sources/classes.h"
#include "pipeline/sources/pairing.h"
#include "pipeline/sources/test_set.h"
#include "pipeline/tables/feature_space.h"

namespace lupi {
namespace {

using Role = SourceSpec::Role;

/// Those of the main source's classes that the experiment uses.
Strings choose_classes(Strings classes, const Experiment& experiment) {
  if (experiment.options.has("classes")) {
    Strings chosen;
    for (const std::string& name : experiment.list("classes"))
      chosen.push_back(contains(classes, name) ? name : class_named(name, classes));
    std::erase_if(classes, [&](const std::string& name) { return !contains(chosen, name); });
  } else if (experiment.options.has("random-classes")) {
    classes =
        Random(experiment.options.integer("seed"), 9).sample(classes, experiment.options.integer("random-classes"));
    std::ranges::sort(classes, natural_less);
  }
  return classes;
}

void select_main_items(Study& study) {
  Source& main = study.sources[0];
  const Indices labels = study.labels_of(main);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    Item& item = main.items[i];
    item.wanted = item.wanted && (item.label.empty() || labels[i] != kUnlabelled);
  }
}

void select_twins(const Source& main, Source& twins, const std::vector<Indices>& twins_of) {
  for (Item& twin : twins.items) twin.wanted = twin.test = false;
  std::size_t wanted = 0;
  std::size_t paired = 0;
  for (std::size_t i = 0; i < twins_of.size(); ++i) {
    wanted += main.items[i].wanted ? 1 : 0;
    paired += main.items[i].wanted && !twins_of[i].empty() ? 1 : 0;
    for (const int t : twins_of[i]) {
      twins.items[t].wanted = twins.items[t].wanted || main.items[i].wanted;
      twins.items[t].test = twins.items[t].test || main.items[i].test;
    }
  }
  if (paired == 0) fail("no item of the chosen classes has a twin in {}", twins.spec.path.string());
  twins.notes.push_back(fmt::format("pairs with {} of {} ({:.0f}%)", paired, counted(wanted, "main item"),
                                    std::floor(100.0 * static_cast<double>(paired) / static_cast<double>(wanted))));
}

void select_by_class(const Study& study, Source& source) {
  const Indices labels = study.labels_of(source);
  std::set<std::string> others;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    source.items[i].wanted = labels[i] != kUnlabelled;
    source.items[i].test = false;
    if (labels[i] == kUnlabelled && !source.items[i].label.empty()) others.insert(source.items[i].label);
  }
  const Vector counts = class_counts(labels, static_cast<int>(study.classes.size()));
  if (counts.sum() == 0) {
    fail("{} has none of the main source's classes ({}); it has {}", source.spec.path.string(),
         some_of(study.classes), others.empty() ? "no labels" : some_of({others.begin(), others.end()}));
  }
  const Strings missing = take(study.classes, indices_where(counts.size(), [&](int c) { return counts[c] == 0; }));
  if (!missing.empty())
    source.notes.push_back("lacks these classes, which learn from the main view alone: " + some_of(missing, 12));
  if (!others.empty()) source.notes.push_back("other classes left out: " + some_of({others.begin(), others.end()}));
}

std::string role_name(const Source& source) {
  if (source.table.by_class) return "class attributes";
  return source.spec.role == Role::main ? "main" : source.spec.role == Role::paired ? "paired" : "unpaired";
}

}  // namespace

Indices Study::labels_of(const Source& source) const {
  std::unordered_map<std::string_view, int> numbers;
  for (int c = 0; c < std::ssize(classes); ++c) numbers[classes[c]] = c;
  Indices labels;
  for (const Item& item : source.items) {
    const auto found = numbers.find(item.label);
    labels.push_back(found != numbers.end() ? found->second : kUnlabelled);
  }
  return labels;
}

Study scan(const Experiment& experiment) {
  ScanOptions options{.label = experiment.options.text("label"),
                      .group = experiment.options.text("group"),
                      .classes_named = experiment.options.has("classes")};
  Study study;
  study.sources.reserve(1 + experiment.privileged.size());
  Source& main = study.sources.emplace_back(scan_source(experiment.main, options));
  if (experiment.options.has("test")) append_test_set(main, experiment.options.text("test"), options);
  main.recipe = choose_recipe(main, {});

  const Strings named = experiment.list("classes");
  if (main.obstacle.empty() && named.empty()) main.obstacle = obstacle_in_labels(main);
  const Strings all_classes = settle_classes(main, named);
  study.classes = choose_classes(all_classes, experiment);
  select_main_items(study);
  check_test_set(main, all_classes, study.classes);

  study.twins_of.resize(1 + experiment.privileged.size());
  for (const SourceSpec& spec : experiment.privileged) {
    options.boxes_if_present = spec.role == Role::paired && (spec.path != main.spec.path || spec.features.empty());
    Source& source = study.sources.emplace_back(scan_source(spec, options));
    source.recipe = choose_recipe(source, main.recipe);
    if (source.table.by_class) source.spec.role = Role::unpaired;
    match_classes(source, all_classes);
    if (source.spec.role == Role::paired) {
      std::vector<Indices>& twins_of = study.twins_of[study.sources.size() - 1];
      twins_of = pair_items(main, source);
      select_twins(main, source, twins_of);
    } else {
      check_labels(source);
      align_unpaired(main, source);
      select_by_class(study, source);
    }
  }
  return study;
}

void check_labels(const Source& source) {
  if (!source.obstacle.empty()) fail("cannot learn from {}: {}", source.spec.path.string(), source.obstacle);
}

Strings describe(const Study& study) {
  Strings lines;
  for (const Source& source : study.sources) {
    std::set<std::string_view> groups;
    std::size_t items = 0;
    std::size_t unlabelled = 0;
    std::size_t tested = 0;
    for (const Item& item : source.items) {
      if (!item.wanted) continue;
      ++items;
      unlabelled += item.label.empty() ? 1 : 0;
      tested += item.test && !item.label.empty() ? 1 : 0;
      if (!item.group.empty() || !item.folder.empty()) groups.insert(item.group.empty() ? item.folder : item.group);
    }
    Strings facts{fmt::format("{} ({})", counted(items, "item"), name_of(source.media))};
    if (source.spec.role == Role::main) {
      facts.push_back(counted(study.classes.size(), "class"));
      if (unlabelled > 0) facts.push_back(fmt::format("{} unlabelled", unlabelled));
      if (tested > 0) facts.push_back(fmt::format("{} for testing", tested));
    }
    if (!groups.empty() && source.spec.role != Role::paired) facts.push_back(counted(groups.size(), "group"));
    lines.push_back(fmt::format("{} {}: {}; recipe {}", role_name(source), source.spec.path.string(), join(facts),
                                to_string(source.recipe)));
    for (const std::string& note : source.notes) lines.push_back("  " + note);
    if (!source.strays.empty()) {
      lines.push_back(fmt::format("  {} skipped, such as {}: {}", counted(source.strays.size(), "other file"),
                                  source.strays[0].path, source.strays[0].reason));
    }
  }
  return lines;
}

std::string class_table(const Study& study) {
  std::vector<Strings> rows{{"class"}};
  for (const std::string& name : study.classes) rows.push_back({name});
  const Indices main_labels = study.labels_of(study.main());
  for (std::size_t s = 0; s < study.sources.size(); ++s) {
    Indices labels = study.twins_of[s].empty() ? study.labels_of(study.sources[s]) : main_labels;
    for (std::size_t i = 0; i < study.twins_of[s].size(); ++i) {
      if (study.twins_of[s][i].empty()) labels[i] = kUnlabelled;
    }
    const Vector counts = class_counts(labels, static_cast<int>(study.classes.size()));
    rows[0].push_back(role_name(study.sources[s]));
    for (Index c = 0; c < counts.size(); ++c) rows[c + 1].push_back(fmt::to_string(counts[c]));
  }
  return study.classes.empty() ? "" : aligned(rows);
}

}  // namespace lupi
