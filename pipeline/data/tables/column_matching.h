#pragma once

// Gives a table the columns of another, or of a model, for --test, --unpaired and predict:
//
// - Exports have the same features if they record the same origin.
// - Tables with names have the same features if they have the same names, in any order.
// - Columns without names are known by their position.

#include "learn/classifier_file.h"
#include "pipeline/data/source.h"

namespace lupi {

/// What made an export's features; empty for a table that is no such export.
std::string recorded_origin(const FeatureTable& table);

/// Gives a test table the main table's columns, or throws.
void align_test_table(const Source& main, Source& test);

/// Puts an unpaired table's columns in the main table's order if they are the same features, and notes if they are
/// not.
void align_unpaired(const Source& main, Source& unpaired);

/// Tells a classifier the features that it was trained on, so that align_with_model can find them in other tables.
void record_features(const Source& main, Classifier& classifier);

/// Gives a table the columns that the model was trained on, or throws; and makes the items to predict.
void align_with_model(Source& source, const Classifier& classifier);

}  // namespace lupi
