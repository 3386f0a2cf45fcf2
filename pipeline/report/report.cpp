#include "pipeline/report/report.h"
namespace lupi { std::map<std::string, std::string> report_files(const ReportData&, Cache&) { return {}; } }
