#include "extract/formats.h"

namespace lupi {

std::vector<Format> table_formats() {
  return {{.name = "table", .type = FileType::table, .extensions = ".csv .tsv .txt .npy .npz .mat .libsvm .svm"}};
}

}  // namespace lupi
