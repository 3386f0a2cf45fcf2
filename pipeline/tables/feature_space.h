#pragma once

#include "pipeline/classifier_file.h"
#include "pipeline/sources/source.h"

namespace lupi {

/// Whether two sources' columns mean the same: one recipe, however frames or views are drawn for it.
bool in_same_space(const Source& main, const Source& other);

/// Puts an unpaired table's columns in the main table's order, if they are the same features.
void align_unpaired(const Source& main, Source& unpaired);

/// Puts a table's columns in the order that the model was trained on.
void align_with_model(Source& source, const Classifier& classifier);

}  // namespace lupi
