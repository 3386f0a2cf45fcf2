#pragma once

#include "pipeline/features/extraction.h"

namespace lupi {

/// Throws if the experiment's export has no known format, or would replace an input of the run. Without `force`, it
/// may replace nothing but an earlier export that is as it was written.
void check_export(const Experiment& experiment);

/// Writes a table that reads back as the same source.
void export_features(const Source& source, const SourceFeatures& extracted, const Indices& copy_sets,
                     const fs::path& path, Observer& observer);

}  // namespace lupi
