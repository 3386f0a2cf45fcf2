#pragma once

#include "pipeline/data/catalog.h"

namespace lupi {

/// A few lines for each source: its media, recipe, classes, pairs, groups and problems.
Strings describe(const Catalog& catalog);

/// A table of each class's items in each source.
std::string class_table(const Catalog& catalog);

}  // namespace lupi
