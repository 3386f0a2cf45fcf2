#pragma once

#include "core/csv.h"
#include "pipeline/data/source.h"

namespace lupi {

/// A list of files, in CSV or JSON Lines, with its columns found by their usual names.
class Manifest {
 public:
  explicit Manifest(const fs::path& path);
  Manifest(std::string csv, std::string source_name);

  const Csv& csv() const { return csv_; }
  bool has_paths() const { return path_column_.has_value(); }

  /// The path in a row, relative to the manifest unless it is absolute.
  std::string path(std::size_t row) const;

  /// For each row: from the label column; else from a column of 0 and 1 for each class, several classes being
  /// joined by semicolons. Empty if there is neither.
  Strings labels() const;

  /// For each row; empty if there is no such column.
  Strings groups() const;
  Strings split_names() const;

  /// The columns of numbers that say nothing about the file or its place in the data set, and so may be features.
  Strings measurements() const;

 private:
  Strings cells(std::optional<std::size_t> column) const;
  Indices numeric_columns() const;
  Indices one_hot_columns() const;

  Csv csv_;
  std::optional<std::size_t> path_column_;
  std::optional<std::size_t> label_column_;
};

/// Whether numbers under this name are about a file or its place in the data set, as sizes and folds are.
bool describes_the_file(const std::string& column);

/// Whether the manifest, which is at `file`, lists files that exist and are not the main source's own.
bool lists_files_beyond(const Manifest& manifest, const fs::path& file, const Source& main);

/// Whether a file with a column of paths lists media, or is a table of features with those paths as its ids.
/// If it could be both, the error names the flag.
bool lists_media(const SourceSpec& spec);

void read_manifest(Source& source);

}  // namespace lupi
