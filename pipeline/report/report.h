#pragma once

#include "pipeline/stages/summary.h"

namespace lupi {

struct ReportData {
  const Study& study;
  const Assembly& assembly;
  const Plan& plan;
  const Results& results;
  const Findings& findings;
  const TeacherCheck& teacher;
  const std::vector<Skipped>& skipped;
  const Strings& notes;
};

/// report.html, which needs no other file; each plot as SVG; and each table as Markdown and LaTeX. By file name.
std::map<std::string, std::string> report_files(const ReportData& data, Cache& cache);

}  // namespace lupi
