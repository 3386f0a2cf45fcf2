// The registry of table formats, and the reading and writing that go through it.

#include <set>

#include "core/csv.h"
#include "core/labels.h"
#include "extract/registry.h"
#include "extract/tables/metadata.h"
#include "extract/tables/non_features.h"
#include "extract/unicode.h"

namespace lupi {

const std::vector<TableFormat>& table_readers() {
  static const std::vector<TableFormat> all{
      LUPI_ENTRY(TableFormat, numpy_format),
      LUPI_ENTRY(TableFormat, matlab_format),
      LUPI_ENTRY(TableFormat, libsvm_format),
      LUPI_ENTRY(TableFormat, csv_format),
  };
  return all;
}

namespace {

struct ExportFormat {
  std::string_view extensions;
  void (*write)(const fs::path&, const FeatureTable&, const ExportRecord&);
  std::optional<ExportRecord> (*record)(const fs::path&);
};

const ExportFormat& export_format(const fs::path& path) {
  static constexpr std::array<ExportFormat, 3> kFormats{{
      {.extensions = ".npz", .write = write_npz_export, .record = npz_export_record},
      {.extensions = ".csv", .write = write_csv_export, .record = csv_export_record},
      {.extensions = ".libsvm .svm .txt", .write = write_libsvm_export, .record = libsvm_export_record},
  }};
  for (const ExportFormat& format : kFormats) {
    if (contains(words_of(format.extensions), extension_of(path))) return format;
  }
  fail<UsageError>("export is '{}', but must end in .npz, .csv or .libsvm", path.string());
}

void clear_missing_labels(FeatureTable& table) {
  const Strings written = table.labels;
  table.labels = without_missing_marks(written);

  std::set<std::string> marks;
  for (std::size_t row = 0; row < written.size(); ++row) {
    if (table.labels[row].empty() && !written[row].empty()) marks.insert(written[row]);
  }
  table.missing_marks.assign(marks.begin(), marks.end());
}

/// Numbers repeated names as pandas does: a, a.1, a.2.
void make_names_distinct(Strings& names) {
  std::map<std::string, int> seen;
  for (std::string& name : names) {
    const int earlier = seen[name];
    ++seen[name];
    if (earlier > 0) name += fmt::format(".{}", earlier);
  }
}

void check_record_fits(const ExportRecord& record, Index columns, const fs::path& path) {
  const Index width = width_of(record.layout);
  if (width != columns) fail("{} has {} columns, and its record says {}", path.string(), columns, width);
}

}  // namespace

std::vector<Format> table_formats() { return without_readers(table_readers()); }

FeatureTable read_feature_table(const fs::path& path, AsMetadata as_metadata) {
  FileHead head = FileHead::read(path);
  if (reader_for(table_readers(), head) == nullptr) head.extension = ".txt";  // Such as iris.data, or a9a.
  RawTable raw = reader_for(table_readers(), head)(path);
  FeatureTable& table = raw.table;
  if (std::cmp_greater(table.features.cols(), kMaxColumns))
    fail("{} has more than the limit of {} columns", path.string(), kMaxColumns);

  const bool is_metadata =
      as_metadata == AsMetadata::always || (as_metadata == AsMetadata::if_by_class && table.by_class);
  if (as_metadata == AsMetadata::always) take_file_names_as_ids(raw);
  if (is_metadata) allow_blank_cells(raw);

  // An export holds features and classes that have been through these rules already.
  if (!table.record) {
    for (std::string& label : table.labels) label = composed(label);
    for (std::string& group : table.groups) group = composed(group);
    clear_missing_labels(table);
    find_non_features(raw, is_metadata && has_categories(raw));
  }
  make_names_distinct(table.columns);
  if (is_metadata) encode_metadata(raw);
  set_aside_non_features(raw);

  if (table.features.cols() == 0) fail("{} has no feature columns", path.string());
  if (table.record) check_record_fits(*table.record, table.features.cols(), path);
  if (table.record && table.record->ids_are_rows) table.ids.clear();
  return std::move(table);
}

void check_export_format(const fs::path& path) { export_format(path); }

void write_export(const fs::path& path, const FeatureTable& table, const ExportRecord& record) {
  export_format(path).write(path, table, record);
}

bool is_unedited_export(const fs::path& path) {
  const ExportFormat& format = export_format(path);
  try {
    return format.record(path).has_value();
  } catch (const Error&) {
    return false;  // What cannot be read is not as it was written.
  }
}

}  // namespace lupi
