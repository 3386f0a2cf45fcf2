#include "extract/manifest_format.h"

#include <boost/algorithm/string/replace.hpp>

#include "core/text.h"

namespace lupi {
namespace {

bool has_path_column(const FileHead& head) {
  if (head.extension == ".jsonl") return true;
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
