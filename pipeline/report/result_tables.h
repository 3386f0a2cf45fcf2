#pragma once

// An evaluation as tables and text. A table is a header and then its rows.

#include "core/json.h"
#include "pipeline/run_result.h"

namespace lupi {

/// The headline table: a row for each variant.
std::vector<Strings> variant_table(const Findings& findings);

/// A row for each task, with each variant's mean and standard error.
std::vector<Strings> task_table(const Findings& findings);

/// For each of several privileged sources, what it adds to the others. Empty if there are not several.
std::vector<Strings> source_table(const RunResult& run);

/// The student's accuracy and cost beside the teacher's own. Empty without a teacher.
std::vector<Strings> deployment_table(const RunResult& run);

std::string results_csv(const Evaluation& evaluation);

/// Their part of summary.json.
Json findings_json(const Findings& findings, const Verdict& verdict);

}  // namespace lupi
