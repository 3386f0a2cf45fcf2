#pragma once

// The one definition of "the same features", for --test, --unpaired and predict:
//
// - Extracted features are the same if their recipes mean the same, with the same weights and vocabularies. Exports
//   record this.
// - Tables with names have the same features if they have the same names, in any order.
// - Columns without names are known by their position.

#include "learn/classifier_file.h"
#include "pipeline/sources/source.h"

namespace lupi {

/// What made a source's features, as an export records it; empty for a table that is no such export.
std::string origin_of_features(const Source& source);

/// Whether two sources' columns mean the same. An unpaired table must have been through align_unpaired.
bool in_same_space(const Source& main, const Source& other);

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
