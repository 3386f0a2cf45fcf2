#pragma once

#include "learn/dataset.h"
#include "pipeline/sources/source.h"

namespace lupi {

/// Throws unless the experiment's export can be written.
void check_export(const Experiment& experiment);

void export_features(const Source& source, const ItemView& features, const fs::path& path);

}  // namespace lupi
