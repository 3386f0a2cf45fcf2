#pragma once

// The columns that describe a CSV file's rows. They have the same names in a table of features and in a manifest.

#include "core/csv.h"

namespace lupi {

/// `label` or `class`; else one of the other usual names. Two of those that disagree are an error.
std::optional<std::size_t> label_column_of(const Csv& csv);

std::optional<std::size_t> group_column_of(const Csv& csv);

/// `split`, fastai's `is_valid`, or a column of another usual name whose values are all parts of a split.
std::optional<std::size_t> split_column_of(const Csv& csv);

/// The name of a row's part.
std::string split_name(const Csv& csv, std::size_t row, std::size_t column);

}  // namespace lupi
