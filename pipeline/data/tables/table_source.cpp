#include "pipeline/data/tables/table_source.h"

#include <set>

#include "extract/tables/non_features.h"
#include "learn/feature_map.h"
#include "pipeline/data/parts.h"
#include "pipeline/data/tables/column_matching.h"
#include "pipeline/data/tables/metadata_twins.h"
#include "pipeline/data/tables/table_items.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// The normalisation that suits the table.
TableOptions::Kind kind_of_table(const FeatureTable& table) {
  using Kind = TableOptions::Kind;
  if (!table.categories.empty()) return Kind::columns;  // One category's indicators also sum to 1.
  if (!table.record) return rows_are_shares(table.features) ? Kind::histogram : Kind::columns;

  const Layout& layout = table.record->layout;
  if (layout.size() > 1 || layout[0].kind == FeatureKind::coordinates) return Kind::recorded;
  if (layout[0].kind == FeatureKind::table) return Kind::columns;
  return layout[0].kind == FeatureKind::histogram ? Kind::histogram : Kind::embedding;
}

/// Adds the table's kind to a recipe that does not give it. The bare name `table` asks for columns.
void complete_table_recipe(Source& source) {
  Recipe& recipe = source.spec.features;
  const RecipePart bare = parse_recipe("table")[0];
  const bool leaves_kind = recipe.empty() || (recipe[0].type == bare.type && recipe[0].options != bare.options);
  TableOptions options = table_options_of(source);
  if (!leaves_kind || options.kind) return;

  options.kind = kind_of_table(source.table);
  if (options.kind == TableOptions::Kind::columns) return;
  if (recipe.empty()) recipe = {bare};
  recipe[0].options = spell_options(options);
}

/// Classes have no groups, and Animals with Attributes has an attribute of that name.
void make_group_an_attribute(FeatureTable& table) {
  take_back_columns(table, [](const SpareColumn& column) { return column.reason == NonFeature::reserved_numbers; });
  for (SpareColumn& column : table.spare) {
    if (column.reason == NonFeature::reserved_text) column.reason = NonFeature::text;
  }

  table.groups.clear();
  table.splits.clear();
}

/// Takes back the columns that the recipe's `keep` lists: by name, or where they have none, by number from 1.
void keep_listed_columns(Source& source) {
  std::set<std::string> keys;
  for (const std::string& name : table_options_of(source).keep) keys.insert(name_key(name));
  if (keys.empty()) return;
  take_back_columns(source.table, [&](const SpareColumn& column) {
    if (column.reason == NonFeature::category) return false;
    return keys.contains(column.name.empty() ? std::to_string(column.position + 1) : name_key(column.name));
  });
}

AsMetadata metadata_rule(const SourceSpec& spec) {
  if (spec.role == SourceSpec::Role::paired) return AsMetadata::always;
  // Any other unpaired table may have to match the main one's columns.
  const bool may_describe_classes = spec.role == SourceSpec::Role::unpaired && spec.media != Media::table;
  return may_describe_classes ? AsMetadata::if_by_class : AsMetadata::never;
}

void take_given_split(Source& source) {
  Strings of_items;
  of_items.reserve(source.items.size());
  for (const Item& item : source.items) of_items.push_back(source.table.splits[item.table_rows[0]]);
  mark_test_items(source, of_items);
}

}  // namespace

void read_table(Source& source, const ScanOptions& options) {
  source.table = read_feature_table(source.spec.path, metadata_rule(source.spec));
  FeatureTable& table = source.table;
  const bool is_main = source.spec.role == SourceSpec::Role::main;
  table.by_class = table.by_class && !is_main && source.spec.media != Media::table;
  source.media = table.by_class || source.spec.media == Media::attributes ? Media::attributes : Media::table;
  if (table.by_class) make_group_an_attribute(table);
  source.exact_labels = table.record && table.record->exact_labels;

  if (options.trained_on) {
    make_items_to_predict(source, table_options_of(source).rows);
    return;
  }
  keep_listed_columns(source);
  complete_table_recipe(source);
  make_training_items(source, table_options_of(source).rows);
  if (table.by_class)
    std::erase_if(source.items, [&](const Item& item) { return has_only_blank_rows(item, table); });
  if (is_main && !table.splits.empty()) take_given_split(source);

  if (is_main && table.labels.empty())
    source.obstacle =
        "it has no labels; name the column of classes 'label', or give --label REGEX to take them from the ids";
  note_spare_columns(source);
  note_metadata(source);
  if (!table.missing_marks.empty())
    source.notes.push_back("rows with these labels are unlabelled: " + some_of(table.missing_marks));
}

void append_test_rows(Source& main, Source& test) {
  align_test_table(main, test);

  const Index rows = main.table.features.rows();
  main.table.features.conservativeResize(rows + test.table.features.rows(), Eigen::NoChange);
  main.table.features.bottomRows(test.table.features.rows()) = test.table.features;
  for (Item& item : test.items) {
    for (int& row : item.table_rows) row += static_cast<int>(rows);
  }
}

TableOptions table_options_of(const Source& source) {
  return source.spec.features.empty() ? TableOptions() : table_options(source.spec.features[0]);
}

Layout layout_of_table(const Source& source) {
  using Kind = TableOptions::Kind;
  const Kind kind = table_options(source.recipe[0]).kind.value_or(Kind::columns);
  if (kind == Kind::recorded && source.table.record) return source.table.record->layout;

  std::string_view name = "columns";
  if (kind == Kind::histogram) name = "histogram";
  if (kind == Kind::embedding) name = "embedding";
  return table_layout(source.table.features, name, source.spec.path.native());
}

void note_spare_columns(Source& source) {
  constexpr std::string_view kStart = "left out of the features";
  std::erase_if(source.notes, [&](const std::string& note) { return note.starts_with(kStart); });

  static const std::map<NonFeature, std::string_view> reasons{{NonFeature::text, "text"},
                                                              {NonFeature::empty, "empty"},
                                                              {NonFeature::index, "row numbers or ids"},
                                                              {NonFeature::row_numbers, "row numbers or ids"},
                                                              {NonFeature::label_copy, "copies of the label"}};
  std::map<std::string_view, Strings> names;
  for (const SpareColumn& column : source.table.spare) {
    if (!reasons.contains(column.reason)) continue;
    const std::string by_position = source.table.columns.empty() ? fmt::format("column {}", column.position + 1)
                                                                 : std::string("a column without a name");
    names[reasons.at(column.reason)].push_back(column.name.empty() ? by_position : "'" + column.name + "'");
  }
  for (const auto& [reason, columns] : names) {
    const bool numbers = reason != reasons.at(NonFeature::text) && reason != reasons.at(NonFeature::empty);
    source.notes.push_back(fmt::format("{}, being {}: {}{}", kStart, reason, some_of(columns),
                                       numbers ? "; the recipe table:keep=NAME keeps one" : ""));
  }
}

}  // namespace lupi
