#pragma once

#include "core/files.h"
#include "core/matrix.h"
#include "core/text.h"

namespace lupi {

/// Ready-made features. Ids, labels and groups are each absent, or have an entry for every row.
struct FeatureTable {
  Features features;
  Strings ids{};
  Strings labels{};
  Strings groups{};
  Strings columns{};      ///< The features' names, where the file has distinct ones.
  bool by_class = false;  ///< Each row describes a class: its labels are unique and it has no ids.
};

/// From CSV, .npz, .npy, .mat or LIBSVM text. A value that is missing or not finite is an error that names its
/// place.
FeatureTable read_feature_table(const fs::path& path);

/// As .npz, .csv or LIBSVM text (.libsvm, .svm, .txt), by the extension.
void write_feature_table(const fs::path& path, const FeatureTable& table);

/// Throws a UsageError unless write_feature_table knows the extension.
void check_export_format(const fs::path& path);

}  // namespace lupi
