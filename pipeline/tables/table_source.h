#pragma once

#include "pipeline/sources/source.h"

namespace lupi {

/// Reads the table that the source's spec names, and makes items of its rows.
void read_table(Source& source);

/// Appends the rows of a test table to the main one, and points the test items at them.
void append_test_rows(Source& main, Source& test);

}  // namespace lupi
