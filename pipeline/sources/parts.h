#pragma once

#include "pipeline/sources/source.h"

namespace lupi {

/// By the usual names of folders and of a `split` column's values: train, Training, val2017, seg_test, test_set.
Part part_named(std::string_view name);

/// Gives each item the part that its cell of a `split` column names. A name of no part is an error.
void mark_test_items(Source& source, const Strings& split_column);

/// Holds out the test part. The validation part joins the training side, unless it is all that can be tested on.
void choose_test_items(Source& source);

}  // namespace lupi
