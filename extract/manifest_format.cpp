#include "extract/manifest_format.h"

#include <boost/algorithm/string/replace.hpp>

#include "core/text.h"

namespace lupi {
namespace {

/// With more columns than this, a file is a table of features whatever its ids are, and need not be read twice.
constexpr std::ptrdiff_t kMostManifestColumns = 200;

bool has_path_column(const FileHead& head) {
  if (head.extension == ".jsonl" || head.path.filename() == "_classes.csv") return true;
  const std::string_view first_line = std::string_view(head.bytes).substr(0, head.bytes.find_first_of("\r\n"));
  const auto columns =
      1 + std::ranges::count_if(first_line, [](char c) { return c == ',' || c == ';' || c == '\t'; });
  if (columns > kMostManifestColumns) return false;
  if (columns == 2 && head.has_column("id|id_code")) return true;

  const std::string names = join(Strings(kPathColumns.begin(), kPathColumns.end()), "|");
  return head.has_column(boost::replace_all_copy(names, "_", "[ _-]?"));
}

}  // namespace

Format manifest_format() {
  return {.name = "manifest",
          .type = FileType::manifest,
          .extensions = ".csv .tsv .txt .jsonl",
          .sniff = has_path_column};
}

}  // namespace lupi
