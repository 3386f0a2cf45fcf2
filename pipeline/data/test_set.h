#pragma once

#include "pipeline/data/source.h"

namespace lupi {

/// Adds the items of --test to the main source. They take the place of its own test part, which is left out.
void append_test_set(Source& main, const fs::path& path, const ScanOptions& options);

/// Notes what is tested on. Test classes that nothing is trained on are an obstacle if some of the `chosen` classes
/// are not tested, since they are then probably other spellings of those.
void check_test_set(Source& main, const Strings& training_classes, const Strings& chosen);

}  // namespace lupi
