#include "pipeline/data/tables/metadata_twins.h"

#include "extract/tables/metadata.h"
#include "pipeline/data/tables/table_source.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

constexpr std::string_view kCategoriesNote = "categories, as a column of 0 and 1 for each value: ";
constexpr std::string_view kBlanksNote = "blank cells were filled with their column's mean: ";

/// For each row of the twins' table: its own label, or else that of its main item.
Strings labels_of_twin_rows(const Source& main, const Source& twins, const std::vector<Indices>& twins_of) {
  if (!twins.table.labels.empty()) return twins.table.labels;
  Strings labels(twins.table.features.rows());
  for (std::size_t i = 0; i < twins_of.size(); ++i) {
    for (const int twin : twins_of[i]) {
      for (const int row : twins.items[twin].table_rows) labels[row] = main.items[i].label;
    }
  }
  return labels;
}

}  // namespace

void note_metadata(Source& source) {
  const FeatureTable& table = source.table;
  std::erase_if(source.notes, [](const std::string& note) {
    return note.starts_with(kCategoriesNote) || note.starts_with(kBlanksNote);
  });

  Strings categories;
  for (const CategoryColumn& column : table.categories)
    categories.push_back(fmt::format("'{}' ({})", column.name, counted(column.indicators.size(), "value")));
  if (!categories.empty()) source.notes.push_back(std::string(kCategoriesNote) + some_of(categories));

  Strings filled;
  for (const FilledColumn& column : table.filled) {
    filled.push_back(fmt::format("'{}' ({}{})", column.name, counted(column.blanks, "cell"),
                                 column.has_indicator ? ", marked in a further column" : ""));
  }
  if (!filled.empty()) source.notes.push_back(std::string(kBlanksNote) + some_of(filled));
}

bool has_only_blank_rows(const Item& item, const FeatureTable& table) {
  return std::ranges::all_of(item.table_rows,
                             [&](int row) { return std::ranges::binary_search(table.blank_rows, row); });
}

void settle_metadata_twins(const Source& main, Source& twins, std::vector<Indices>& twins_of) {
  FeatureTable& table = twins.table;
  if (!table.categories.empty()) {
    drop_categories_that_copy(labels_of_twin_rows(main, twins, twins_of), table_options_of(twins).keep, table);
    if (table.features.cols() == 0)
      fail("{} has no feature columns: its categories only copy the label", twins.spec.path.string());
    note_spare_columns(twins);
    note_metadata(twins);
  }

  if (table.blank_rows.empty()) return;
  for (Indices& own : twins_of)
    std::erase_if(own, [&](int twin) { return has_only_blank_rows(twins.items[twin], table); });
  twins.notes.push_back("left out, being blank: " + counted(table.blank_rows.size(), "row"));
}

}  // namespace lupi
