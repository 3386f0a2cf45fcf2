#include "pipeline/scan_command.h"

namespace lupi {

void show_scan(const Study& study, const Strings& notes, const fs::path& /*output*/) {
  Strings lines = describe(study);
  lines.insert(lines.end(), notes.begin(), notes.end());
  if (!study.main().obstacle.empty()) lines.push_back("cannot be learned from: " + study.main().obstacle);
  for (const Source& source : study.sources) {
    for (const auto& [path, reason] : source.skipped)
      lines.push_back(fmt::format("cannot be used: {}: {}", path, reason));
  }
  fmt::print("{}\n\n{}", join(lines, "\n"), class_table(study));
}

}  // namespace lupi
