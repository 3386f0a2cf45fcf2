#include "extract/manifest_format.h"

namespace lupi {

Format manifest_format() {
  return {.name = "manifest",
          .type = FileType::manifest,
          .extensions = ".csv .tsv .txt",
          .sniff = [](const FileHead& head) { return head.has_column("path"); }};
}

}  // namespace lupi
