#include <set>

#include "core/csv.h"
#include "extract/tables/export_record.h"
#include "extract/tables/json_lines.h"
#include "extract/tables/metadata.h"
#include "extract/tables/non_features.h"
#include "extract/tables/row_columns.h"
#include "extract/tables/table_formats.h"

namespace lupi {
namespace {

/// The columns that describe rows.
struct RowColumns {
  std::optional<std::size_t> id;
  std::optional<std::size_t> label;
  std::optional<std::size_t> group;
  std::optional<std::size_t> split;
};

/// What the cells of one column hold.
struct CellCounts {
  std::size_t numbers = 0;  ///< In any form, even one that is not read.
  std::size_t words = 0;
  std::optional<std::size_t> first_bad_row;
  std::optional<std::size_t> first_malformed_row;  ///< Bad, and not just blank or marked as missing.
};

bool has_names(const Csv& csv) { return !std::ranges::all_of(csv.header(), &std::string::empty); }

Strings cells_under(const Csv& csv, std::optional<std::size_t> column, std::size_t first_row) {
  Strings cells;
  for (std::size_t row = first_row; column && row < csv.rows(); ++row) cells.push_back(csv.text(row, column));
  return cells;
}

bool are_distinct(const Strings& cells) {
  return std::set<std::string_view>(cells.begin(), cells.end()).size() == cells.size();
}

/// The first column with a name such as sample_id or PassengerId, and another value in every row.
std::optional<std::size_t> identifying_column(const Csv& csv, const RowColumns& own) {
  for (std::size_t column = 0; column < csv.header().size(); ++column) {
    if (column == own.label || !names_identifier(csv.header()[column])) continue;
    const Strings cells = cells_under(csv, column, 0);
    if (are_distinct(cells) && !contains(cells, "")) return column;
  }
  return std::nullopt;
}

/// Whether the first column has no name, though the next has one: the row index that pandas and R write.
bool has_row_index(const Strings& header) {
  return header.size() > 1 && !header[1].empty() && (header[0].empty() || header[0] == "Unnamed: 0");
}

std::string problem_in_cell(const Csv& csv, std::size_t row, std::size_t column) {
  try {
    csv.finite_number(row, column);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

/// A cell's value, or NaN if it has none that is finite.
float read_and_count(const Csv& csv, std::size_t row, std::size_t column, CellCounts& counts) {
  const std::optional<double> number = csv.try_number(row, column);
  if (number && std::abs(*number) <= std::numeric_limits<float>::max()) {
    ++counts.numbers;
    return static_cast<float>(*number);
  }

  if (!counts.first_bad_row) counts.first_bad_row = row;
  const bool blank = number && std::isnan(*number);
  if (!blank && !counts.first_malformed_row) counts.first_malformed_row = row;

  const bool missing = number ? std::isnan(*number) : csv.text(row, column).empty();
  if (!missing && csv.holds_words(row, column)) {
    ++counts.words;
  } else if (!missing) {
    ++counts.numbers;
  }
  return std::numeric_limits<float>::quiet_NaN();
}

/// Reads these columns as numbers, and finds those that are text or empty.
RawTable read_csv_columns(const Csv& csv, const Indices& columns, std::size_t first_row) {
  RawTable raw{.table = {.features = Features(csv.rows() - first_row, columns.size())}};
  std::vector<CellCounts> counts(columns.size());
  for (Index row = 0; row < raw.table.features.rows(); ++row) {
    for (int i = 0; i < std::ssize(columns); ++i)
      raw.table.features(row, i) = read_and_count(csv, first_row + row, columns[i], counts[i]);
  }

  for (int i = 0; i < std::ssize(columns); ++i) {
    const auto& [numbers, words, first_bad_row, first_malformed_row] = counts[i];
    if (first_bad_row) raw.problems[i] = problem_in_cell(csv, *first_bad_row, columns[i]);
    if (first_malformed_row)
      raw.problems_besides_blanks[i] = problem_in_cell(csv, *first_malformed_row, columns[i]);
    if (words > numbers) {
      const Strings cells = filled_in_cells(csv, columns[i]);
      raw.non_features[i] = NonFeature::text;
      raw.text_cells[i].assign(cells.begin() + static_cast<std::ptrdiff_t>(first_row), cells.end());
    }
    if (words + numbers == 0) raw.non_features[i] = NonFeature::empty;
  }
  return raw;
}

/// Refuses a first row that was taken for names only because it holds a label or an id.
void check_has_header(const RawTable& raw, const fs::path& path) {
  const Strings& names = raw.table.columns;
  std::size_t numbers = 0;
  for (int column = 0; column < std::ssize(names); ++column) {
    if (raw.non_features.contains(column)) continue;
    std::string name = names[column];
    std::ranges::replace(name, ',', '.');
    if (!to_number(name)) return;
    ++numbers;
  }
  if (numbers > 0)
    fail("{} has no header; add a first line that names the columns, one of them 'label'", path.string());
}

/// Refuses a long header over rows that are all but empty, which would take far more memory than the file.
void check_rows_fill_header(const Csv& csv, const fs::path& path) {
  constexpr std::uintmax_t kCellsPerByte = 4;
  if (csv.rows() * csv.header().size() > kCellsPerByte * fs::file_size(path))
    fail("{}: its rows have far fewer cells than its {} columns", path.string(), csv.header().size());
}

/// A CSV file has no place for anything but its rows, so its record lies beside it.
fs::path record_beside(const fs::path& path) { return fs::path(path) += ".lupi.json"; }

/// Which columns say something about the rows, and are not features.
struct CsvRoles {
  RowColumns own{};
  /// A column whose values alone show it to be the ids. It stays among the spare columns, since an older model may
  /// have it as a feature.
  std::optional<std::size_t> identifier{};
  bool has_index = false;      ///< The first column is the row index that pandas and R write.
  bool ids_are_index = false;  ///< There are no other ids.
};

CsvRoles find_column_roles(const Csv& csv, std::size_t first_row) {
  CsvRoles roles{
      .own = {.id = csv.column({"id", "ids", "path", "filename", "file", "image", "filepath", "imagepath"}),
              .label = label_column_of(csv),
              .group = group_column_of(csv),
              .split = split_column_of(csv)}};
  RowColumns& own = roles.own;

  const auto name = csv.column({"name"});
  if (name && !own.id && are_distinct(cells_under(csv, name, 0))) own.id = name;
  if (!own.id) roles.identifier = identifying_column(csv, own);

  roles.has_index = first_row == 1 ? csv.text(0, 0).empty() : has_row_index(csv.header());
  roles.ids_are_index =
      roles.has_index && !own.id && !roles.identifier && are_distinct(cells_under(csv, 0, first_row));
  if (roles.ids_are_index) own.id = 0;
  return roles;
}

/// `columns` are the places in the file of the table's columns.
void mark_reserved_columns(RawTable& raw, const Indices& columns, const CsvRoles& roles) {
  for (int i = 0; i < std::ssize(columns); ++i) {
    const auto column = static_cast<std::size_t>(columns[i]);
    if (column == roles.own.group || column == roles.own.split) {
      const bool numeric = !raw.non_features.contains(i);
      raw.non_features[i] = numeric ? NonFeature::reserved_numbers : NonFeature::reserved_text;
    }
    if (column == 0 && roles.has_index) raw.non_features.try_emplace(i, NonFeature::index);
  }
}

/// The ids, labels, groups and splits.
void read_row_descriptions(FeatureTable& table, const Csv& csv, const CsvRoles& roles, std::size_t first_row) {
  const RowColumns& own = roles.own;
  table.ids = cells_under(csv, roles.identifier ? roles.identifier : own.id, first_row);
  table.ids_are_index = roles.ids_are_index;
  table.labels = cells_under(csv, own.label, first_row);
  table.groups = cells_under(csv, own.group, first_row);
  for (std::size_t row = first_row; own.split && row < csv.rows(); ++row) {
    table.splits.push_back(split_name(csv, row, *own.split));
  }

  const auto empty_id = std::ranges::find(table.ids, "");
  if (empty_id != table.ids.end())
    fail("{}: the id is empty", csv.place(first_row + (empty_id - table.ids.begin())));

  const bool has_ids = own.id && (!table.ids_are_index || !to_number(table.ids[0]));
  table.by_class = own.label && !has_ids && are_distinct(table.labels);
}

RawTable read_csv_table(const fs::path& path) {
  const Csv csv(read_as_csv(path), path.string());
  const std::size_t first_row = csv.rows() > 0 && has_pandas_numbers(csv) ? 1 : 0;
  if (csv.rows() == first_row) fail("{} has a header and no rows", path.string());
  check_rows_fill_header(csv, path);

  const CsvRoles roles = find_column_roles(csv, first_row);
  const RowColumns& own = roles.own;
  const Indices columns = indices_where(
      std::ssize(csv.header()), [&](std::size_t column) { return column != own.label && column != own.id; });
  RawTable raw = read_csv_columns(csv, columns, first_row);
  mark_reserved_columns(raw, columns, roles);

  if (has_names(csv)) raw.table.columns = take(csv.header(), columns);
  if (!own.label && !own.id) check_has_header(raw, path);
  read_row_descriptions(raw.table, csv, roles, first_row);
  raw.table.record = csv_export_record(path);
  return raw;
}

}  // namespace

extern TableFormat csv_format() {
  return {
      .format = {.name = "CSV table", .type = FileType::table, .extensions = ".csv .tsv .txt .jsonl .libsvm .svm"},
      .read = read_csv_table};
}

void write_csv_export(const fs::path& path, const FeatureTable& table, const ExportRecord& record) {
  // Groups and splits come last, so that the features always start in the third column.
  Strings cells{"id", "label"};
  for (Index i = 0; i < table.features.cols(); ++i)
    cells.push_back(table.columns.empty() ? fmt::format("f{}", i) : table.columns[i]);
  if (!table.groups.empty()) cells.emplace_back("group");
  if (!table.splits.empty()) cells.emplace_back("split");

  OutputFile file(path);
  file.write(csv_line(cells));
  for (Index row = 0; row < table.features.rows(); ++row) {
    cells = {table.ids[row], table.labels[row]};
    for (const float value : table.features.row(row)) cells.push_back(fmt::to_string(value));
    if (!table.groups.empty()) cells.push_back(table.groups[row]);
    if (!table.splits.empty()) cells.push_back(table.splits[row]);
    file.write(csv_line(cells));
  }
  file.commit();
  write_file(record_beside(path), encode_export_record(record, digest_of_file(path)) + '\n');
}

std::optional<ExportRecord> csv_export_record(const fs::path& path) {
  if (!fs::is_regular_file(record_beside(path))) return std::nullopt;
  return decode_export_record(read_file(record_beside(path)), digest_of_file(path));
}

}  // namespace lupi
