#pragma once

#include "pipeline/sources/source.h"

namespace lupi {

/// The parts of a given split.
enum class Part { none, train, validation, test };

/// By the usual names of folders and of a `split` column's values: train, Training, val2017, seg_test, test_set.
Part part_named(std::string_view name);

/// Marks the items to test on, given each item's part, and notes what was done. They are the labelled items of the
/// test part; or, where it has none, those of the validation part.
void mark_test_items(Source& source, const std::vector<Part>& parts);

/// The same from the cells of a `split` column, one for each item. A name of no part is an error.
void mark_test_items(Source& source, const Strings& split_column);

}  // namespace lupi
