#pragma once

#include "pipeline/run_result.h"

namespace lupi {

/// report.html, which needs no other file; each plot as SVG; and each table as Markdown and LaTeX. By file name.
std::map<std::string, std::string> report_files(const RunResult& run, const Strings& notes);

}  // namespace lupi
