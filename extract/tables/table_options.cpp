#include "extract/tables/table_options.h"

namespace lupi {

void TableOptions::declare(OptionTable& table) {
  table.choice(
      kind, "kind", {"columns", "histogram", "embedding", "recorded"},
      "How to normalise. Unless it is given, an export is as it records, and rows that sum to 1 are histograms");
  table.choice(rows, "rows", {"auto", "items", "samples"},
               "Whether rows with ids such as cup1#03 are items, or the samples of one");
  table.choice(match, "match", {"auto", "position", "none"},
               "Whether the columns are the main table's in their order, or other features");
  table.custom(
      Option::text("keep", "", "Columns, as A/B, that are features though they look like row numbers or the label"),
      [this](const std::string& names) { keep = split(names, '/'); }, [this] { return join(keep, "/"); });
  declare_pooling(table, pool);
}

TableOptions table_options(const RecipePart& part) { return parse_options<TableOptions>(part.options); }

// Neither of these has an extractor: their features are read from a table.

extern ExtractorType table_type() {
  return {.name = "table",
          .help = "Ready-made features or attributes, as they are",
          .reads = {InputKind::table},
          .options = declared_options<TableOptions>()};
}

extern ExtractorType dap_type() {
  return {.name = "dap",
          .help = "A class-attribute table, as predicted for each item from its main view",
          .reads = {InputKind::table},
          .options = {},
          .predicts_attributes = true};
}

}  // namespace lupi
