#pragma once

#include "pipeline/sources/source.h"

namespace lupi {

/// Reads the table that the source's spec names, and makes items of its rows.
void read_table(Source& source, const ScanOptions& options);

/// Appends the rows of a test table to the main one, and points the test items at them. It is an error if the test
/// table lacks the main one's features.
void append_test_rows(Source& main, Source& test);

/// An option of the `table` recipe, as the source's spec has it.
std::string table_option(const Source& source, const std::string& name);

/// The kinds of a table's features, by its recipe.
Layout layout_of_table(const Source& source);

/// Says which columns are no features and why, in place of any earlier such note.
void note_spare_columns(Source& source);

}  // namespace lupi
