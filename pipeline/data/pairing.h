#pragma once

#include "pipeline/data/source.h"

namespace lupi {

/// For each main item, its twins: by id; else by a unique last part of the id; else by the spec's regex. Tables
/// pair by row where one has no ids, or they number their rows from different starts. Boxes get the image of their
/// main item. No match at all is an error.
std::vector<Indices> pair_items(const Source& main, Source& twins);

}  // namespace lupi
