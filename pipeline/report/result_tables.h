#pragma once

// An evaluation as tables and text. A table is a header and then its rows.

#include "core/json.h"
#include "pipeline/evaluate/verdict.h"

namespace lupi {

/// The headline table: a row for each variant.
std::vector<Strings> variant_table(const Findings& findings);

/// A row for each task, with each variant's mean and standard error.
std::vector<Strings> task_table(const Findings& findings);

std::string results_csv(const Evaluation& evaluation);

/// Their part of summary.json.
Json findings_json(const Findings& findings, const Verdict& verdict);

}  // namespace lupi
