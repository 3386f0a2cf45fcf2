#pragma once

#include "pipeline/data/catalog.h"

namespace lupi {

/// Writes one self-contained page with some items of each class and source, as their extractors get them. It
/// replaces only a page that is as lupi wrote it.
void write_contact_sheet(const Catalog& catalog, const fs::path& file);

}  // namespace lupi
