#pragma once

#include "pipeline/stages/scan.h"

namespace lupi {

/// One self-contained page with some items of each class and source, as their extractors get them.
std::string contact_sheet(const Study& study);

}  // namespace lupi
