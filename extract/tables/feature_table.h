#pragma once

#include <optional>

#include "core/files.h"
#include "core/matrix.h"
#include "core/text.h"

namespace lupi {

/// Why a column is no feature.
enum class NonFeature {
  reserved_numbers,  ///< The groups or the split, as numbers.
  reserved_text,     ///< The groups or the split, as anything else.
  text,
  empty,
  index,        ///< Whole numbers, under a name that says that they count or identify the rows.
  row_numbers,  ///< Known by its values alone.
  label_copy,   ///< Known by its values alone.
  category,     ///< Text with few values. Its indicators are features in its place.
};

/// A column that was left out. It is kept, since a model or another table may have it as a feature.
struct SpareColumn {
  NonFeature reason = NonFeature::text;
  int position = 0;  ///< Among the features and the spare columns, in the file's order.
  std::string name{};
  Eigen::VectorXf values{};
  std::string problem{};  ///< The error to give if it is wanted and does not hold finite numbers.
};

/// A column of text that became a column of 0 and 1 for each of its values.
struct CategoryColumn {
  std::string name;
  Strings cells{};
  Strings indicators{};  ///< The names of those columns, such as colour=red.
};

/// A column of numbers whose blank cells were filled with its mean.
struct FilledColumn {
  std::string name;
  std::size_t blanks = 0;
  bool has_indicator = false;  ///< Whether a further column marks those cells.
};

/// What an export says of itself, beyond its rows.
struct ExportRecord {
  std::string recipe{};  ///< What made the features; empty if they came ready-made.
  Layout layout{};
  bool exact_labels = false;
  bool has_samples = false;   ///< Whether an id that ends in #N is that of a sample.
  bool ids_are_rows = false;  ///< Whether its source had no ids, and they only number the rows.
};

/// Ready-made features. Ids, labels, groups and splits are each absent, or have an entry for every row.
struct FeatureTable {
  Features features;
  Strings ids{};
  Strings labels{};  ///< Empty for a row that has none.
  Strings groups{};
  Strings splits{};
  Strings columns{};  ///< The features' distinct names, if the file has names.
  std::vector<SpareColumn> spare{};
  Strings missing_marks{};  ///< The labels, such as NA, that were taken to mean no label.
  /// For LIBSVM text, the index of the first column. Any column that it does not mention is zero.
  std::optional<int> first_index{};
  std::optional<ExportRecord> record{};  ///< Only for an export that is as it was written.
  bool by_class = false;                 ///< Each row describes a class: its labels are unique and it has no ids.
  bool ids_are_index = false;            ///< Its ids are the unnamed column that pandas and R write.
  bool has_main_features = false;        ///< Its columns have been matched with those of the main table.

  // Only in a table that was read as metadata.
  std::vector<CategoryColumn> categories{};
  std::vector<FilledColumn> filled{};
  Indices blank_rows{};  ///< Those without a value in any feature, in order.
};

/// When a CSV file's categories become features, and its blank cells are filled.
enum class AsMetadata { never, if_by_class, always };

/// From CSV, .npz, .npy, .mat or LIBSVM text. Columns that are no features are set aside. In the others, a value
/// that is missing or not finite is an error that names its place.
FeatureTable read_feature_table(const fs::path& path, AsMetadata as_metadata = AsMetadata::never);

/// As .npz, .csv or LIBSVM text (.libsvm, .svm, .txt), by the extension. The table must have ids and labels.
void write_export(const fs::path& path, const FeatureTable& table, const ExportRecord& record);

/// Throws a UsageError unless write_export knows the extension.
void check_export_format(const fs::path& path);

/// Whether write_export wrote this file, and nothing has changed it since.
bool is_unedited_export(const fs::path& path);

}  // namespace lupi
