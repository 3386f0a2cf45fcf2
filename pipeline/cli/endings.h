#pragma once

#include "pipeline/run_result.h"

namespace lupi {

/// Prints what a scan found, and writes its contact sheet if there is a folder for it.
void show_scan(const Catalog& catalog, const fs::path& output, Observer& observer);

/// Names each file that could not be used, and then each of another kind.
void show_skipped(const std::vector<Skipped>& unusable, const std::vector<Skipped>& strays, Observer& observer);

/// Prints the table of methods and the verdict.
void show_results(const RunResult& result, Observer& observer);

}  // namespace lupi
