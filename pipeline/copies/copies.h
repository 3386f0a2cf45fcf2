#pragma once

#include "pipeline/stages/extraction.h"

namespace lupi {

/// Sets `copy_set` on the items of all sources. Pictures and videos are compared by their pixels, and everything
/// else by its features. The fingerprints and the result are cached. See docs/copies.md.
void mark_copies(std::span<Source> sources, const std::vector<Extracted>& features, const Extraction& extraction,
                 Cache& cache);

}  // namespace lupi
