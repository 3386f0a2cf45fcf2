#pragma once

#include "pipeline/report/output_folder.h"
#include "pipeline/run_result.h"

namespace lupi {

/// The experiment with the media and the recipe that the scan found for each source.
Experiment with_sources_resolved(Experiment experiment, const Catalog& catalog);

/// The folder that a run up to `last` writes, if it has one. Throws at once if a user's file is in the way.
std::optional<OutputFolder> open_output(const RunOptions& options, Stage last);

/// Writes the files of each stage up to `last`.
void write_run(const OutputFolder& folder, const Experiment& experiment, const RunResult& result, Stage last,
               Observer& observer);

}  // namespace lupi
