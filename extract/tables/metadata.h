#pragma once

// Ordinary metadata as features: categories become indicators, and blank cells are filled. Only privileged tables
// are read so, since no model has to treat new rows in the same way.

#include "core/csv.h"
#include "extract/tables/table_formats.h"

namespace lupi {

/// A column's cells. Those that mark a missing value, such as NA, are empty.
Strings filled_in_cells(const Csv& csv, std::size_t column);

/// The values of a column of text, sorted and without case, if they are few enough for it to be a category.
Strings category_values(const Strings& cells);

bool has_categories(const RawTable& raw);

/// Takes a column of file names as the ids of a table that has none.
void take_file_names_as_ids(RawTable& raw);

/// Makes blank cells no error. They stay NaN until encode_metadata.
void allow_blank_cells(RawTable& raw);

/// Fills the blank cells, adds the indicators at the right, and finds the blank rows. The non-features must be
/// known.
void encode_metadata(RawTable& raw);

/// Drops the categories that recode these labels of the rows one to one, except those named in `keep`.
void drop_categories_that_copy(const Strings& labels, const Strings& keep, FeatureTable& table);

}  // namespace lupi
