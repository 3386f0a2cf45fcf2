#pragma once

// The readers and writers behind feature_table.h.

#include <map>

#include "extract/formats.h"
#include "extract/tables/feature_table.h"

namespace lupi {

/// A table as its file has it, with every column but the ids and labels among the features.
struct RawTable {
  FeatureTable table;
  /// By column: what the format has already shown to be no feature.
  std::map<int, NonFeature> non_features{};
  /// By column: the error for its first value that is no finite number.
  std::map<int, std::string> problems{};
  /// By column: the same, for its first such value that is not just missing.
  std::map<int, std::string> problems_besides_blanks{};
  /// By column of text: its cells, which are empty where the value is missing.
  std::map<int, Strings> text_cells{};
};

using TableReader = RawTable(const fs::path& path);
using TableFormat = ReadableFormat<TableReader>;

/// The registry of this family of formats.
const std::vector<TableFormat>& table_readers();

void write_csv_export(const fs::path& path, const FeatureTable& table, const ExportRecord& record);
void write_npz_export(const fs::path& path, const FeatureTable& table, const ExportRecord& record);
void write_libsvm_export(const fs::path& path, const FeatureTable& table, const ExportRecord& record);

/// The record of an export; nothing for any other file, or for an export that has been edited.
std::optional<ExportRecord> csv_export_record(const fs::path& path);
std::optional<ExportRecord> npz_export_record(const fs::path& path);
std::optional<ExportRecord> libsvm_export_record(const fs::path& path);

}  // namespace lupi
