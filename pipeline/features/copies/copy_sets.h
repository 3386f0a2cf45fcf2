#pragma once

#include "pipeline/features/copies/search.h"

namespace lupi {

/// For each item, a number that it shares with its copies, or -1 if it has none. An item is given as its samples
/// (pictures, clips or rows), which are numbered from 0 to `samples` and matched in pairs.
Indices copy_sets(const std::vector<Indices>& items, int samples, std::vector<Match> matches);

}  // namespace lupi
