#pragma once

#include "extract/tables/table_options.h"
#include "pipeline/data/source.h"

namespace lupi {

/// Reads the table that the source's spec names, and makes items of its rows.
void read_table(Source& source, const ScanOptions& options);

/// Appends the rows of a test table to the main one, and points the test items at them. It is an error if the test
/// table lacks the main one's features.
void append_test_rows(Source& main, Source& test);

/// The options that the source was given.
TableOptions table_options_of(const Source& source);

/// The kinds of a table's features, by its recipe.
Layout layout_of_table(const Source& source);

/// Says which columns are no features and why, in place of any earlier such note.
void note_spare_columns(Source& source);

}  // namespace lupi
