#pragma once

#include "pipeline/sources/source.h"

namespace lupi {

/// Adds the items of --test to the main source. They take the place of its own test part, which is left out.
void append_test_set(Source& main, const fs::path& path, const ScanOptions& options);

/// Leaves out the test items of classes that nothing is trained on, and notes what is tested on. If the test set's
/// classes look like other spellings of the training side's, that is an obstacle, unless `classes_named`.
void check_test_set(Source& main, const Strings& training_classes, bool classes_named);

}  // namespace lupi
