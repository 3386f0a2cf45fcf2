#pragma once

#include <set>

#include "pipeline/data/source.h"

namespace lupi {

/// By the usual names of folders and of a `split` column's values: train, Training, val2017, seg_test, test_set.
Part part_named(std::string_view name);

/// The parts among the names of folders that lie side by side. Besides the usual names, these are names that differ
/// only in their part and in numbers, as cars_train and cars_test do. `bullet_train` beside `test_tube` is none.
std::map<std::string, Part> parts_among(const std::set<std::string>& names);

/// Gives each item the part that its cell of a `split` column names. A name of no part is an error.
void mark_test_items(Source& source, const Strings& split_column);

/// Holds out the test part. The validation part joins the training side, unless it is all that can be tested on.
void choose_test_items(Source& source);

}  // namespace lupi
