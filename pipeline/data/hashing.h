#pragma once

#include "pipeline/cache/cache.h"
#include "pipeline/data/source.h"

namespace lupi {

/// Sets the content and the stamp of each input that will be read. One whose files cannot be read keeps an empty
/// content, and goes to the source's skipped list.
void hash_inputs(Source& source, Cache& cache, Observer& observer);

/// Whether any of an input's files has changed since it was hashed.
bool has_changed(const Input& input);

}  // namespace lupi
