#pragma once

// Row numbers and copies of the label would let a classifier score well on noise, so they are never features.

#include <functional>

#include "extract/tables/table_formats.h"

namespace lupi {

/// Whether a column's name ends in "id" as a word: sample_id, PassengerId.
bool names_identifier(const std::string& name);

/// Whether a column has one value in each class, and another in every other. Blank cells, as NaN, do not count.
bool recodes_labels(const Eigen::VectorXf& values, const Strings& labels);

/// Adds the columns of row numbers and the copies of the label to the table's non-features. `has_categories` says
/// that the table has features besides its columns of numbers.
void find_non_features(RawTable& raw, bool has_categories);

/// Moves the non-features to the spare columns. A problem in any other column is an error.
void set_aside_non_features(RawTable& raw);

/// Makes spare columns features again, each in its place.
void take_back_columns(FeatureTable& table, const std::function<bool(const SpareColumn&)>& is_wanted);

/// Keeps these features, in this order.
void select_columns(FeatureTable& table, const Indices& columns);

}  // namespace lupi
