#pragma once

#include "pipeline/sources/source.h"

namespace lupi {

/// Takes each item's class from its name. Items that the regex does not match have no label.
void label_by_name(Source& source, const std::string& regex);

/// Takes groups from ids: by the regex, or without one by the naming scheme of a well-known data set.
void group_by_name(Source& source, const std::string& regex);

/// For each main item, its twins: by id; else by a unique last part of the id; else by the spec's regex.
/// Boxes get the image of their main item. No match at all is an error.
std::vector<Indices> pair_items(const Source& main, Source& twins);

}  // namespace lupi
