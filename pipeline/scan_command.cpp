#include "pipeline/scan_command.h"

#include "pipeline/console.h"
#include "pipeline/report/contact_sheet.h"

namespace lupi {
namespace {

/// Ends a page, so that a later scan can tell it from a file that the user has written or edited.
std::string signature_of(std::string_view page) { return fmt::format("<!-- lupi {} -->\n", digest_of(page).hex()); }

bool is_signed(std::string_view page) {
  const std::size_t signature = page.rfind("<!-- lupi ");
  return signature != std::string_view::npos && page.substr(signature) == signature_of(page.substr(0, signature));
}

void write_contact_sheet(const Study& study, const fs::path& file) {
  if (fs::exists(fs::symlink_status(file)) && !is_signed(read_file(file)))
    fail("{} is not as lupi wrote it, and would be overwritten; move it, or choose another folder with -o",
         file.string());
  const std::string page = contact_sheet(study);
  write_file(file, page + signature_of(page));
  say("wrote {}", file.string());
}

}  // namespace

void show_scan(const Study& study, const Strings& notes, const fs::path& output) {
  Strings lines = describe(study);
  lines.insert(lines.end(), notes.begin(), notes.end());
  if (!study.main().obstacle.empty()) lines.push_back("cannot be learned from: " + study.main().obstacle);
  for (const Source& source : study.sources) {
    for (const auto& [path, reason] : source.skipped)
      lines.push_back(fmt::format("cannot be used: {}: {}", path, reason));
  }
  fmt::print("{}\n\n{}", join(lines, "\n"), class_table(study));

  if (!output.empty()) write_contact_sheet(study, output / "contact-sheet.html");
}

}  // namespace lupi
