#include "pipeline/report/catalog_text.h"

#include <set>

#include "learn/metrics.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

std::string role_name(const Source& source) {
  if (source.table.by_class) return "class attributes";
  if (source.spec.role == SourceSpec::Role::main) return "main";
  return source.spec.role == SourceSpec::Role::paired ? "paired" : "unpaired";
}

/// Such as "120 items (images)", "4 classes" and "8 groups".
Strings source_facts(const Source& source, std::size_t classes) {
  std::set<std::string_view> groups;
  std::size_t items = 0;
  std::size_t unlabelled = 0;
  std::size_t tested = 0;
  for (const Item& item : source.items) {
    if (!item.wanted) continue;
    ++items;
    if (item.label.empty()) ++unlabelled;
    if (item.test && !item.label.empty()) ++tested;
    const std::string& group = item.group.empty() ? item.folder : item.group;
    if (!group.empty()) groups.insert(group);
  }

  Strings facts{fmt::format("{} ({})", counted(items, "item"), name_of(source.media))};
  if (source.spec.role == SourceSpec::Role::main) {
    facts.push_back(counted(classes, "class"));
    if (unlabelled > 0) facts.push_back(fmt::format("{} unlabelled", unlabelled));
    if (tested > 0) facts.push_back(fmt::format("{} for testing", tested));
  }
  if (!groups.empty() && source.spec.role != SourceSpec::Role::paired)
    facts.push_back(counted(groups.size(), "group"));
  return facts;
}

}  // namespace

Strings describe(const Catalog& catalog) {
  Strings lines;
  for (const Source& source : catalog.sources) {
    const Strings facts = source_facts(source, catalog.classes.size());
    lines.push_back(fmt::format("{} {}: {}; recipe {}", role_name(source), source.spec.path.string(), join(facts),
                                to_string(source.recipe)));
    for (const std::string& note : source.notes) lines.push_back("  " + note);
    if (!source.strays.empty()) {
      lines.push_back(fmt::format("  {} skipped, such as {}: {}", counted(source.strays.size(), "other file"),
                                  source.strays[0].path, source.strays[0].reason));
    }
  }

  if (catalog.teacher) {
    lines.push_back(
        fmt::format("teacher {}: {}", to_string(catalog.teacher->recipe),
                    catalog.teacher_reads_texts()
                        ? "it reads the class names too"
                        : "it has no text side that lupi can read, so it does not read the class names"));
  }
  if (catalog.class_texts && !catalog.teacher_reads_texts())
    lines.emplace_back("the main network reads the class names too");
  return lines;
}

std::string class_table(const Catalog& catalog) {
  std::vector<Strings> rows{{"class"}};
  for (const std::string& name : catalog.classes) rows.push_back({name});

  // A paired source counts the main items that have a twin in it.
  const Indices main_labels = catalog.labels_of(catalog.main());
  for (std::size_t s = 0; s < catalog.sources.size(); ++s) {
    Indices labels = catalog.twins_of[s].empty() ? catalog.labels_of(catalog.sources[s]) : main_labels;
    for (std::size_t i = 0; i < catalog.twins_of[s].size(); ++i) {
      if (catalog.twins_of[s][i].empty()) labels[i] = kUnlabelled;
    }

    const Vector counts = class_counts(labels, static_cast<int>(catalog.classes.size()));
    rows[0].push_back(role_name(catalog.sources[s]));
    for (Index c = 0; c < counts.size(); ++c) rows[c + 1].push_back(fmt::to_string(counts[c]));
  }
  return catalog.classes.empty() ? "" : aligned(rows);
}

}  // namespace lupi
