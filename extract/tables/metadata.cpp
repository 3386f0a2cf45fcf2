#include "extract/tables/metadata.h"

#include <set>

#include "extract/manifest_format.h"
#include "extract/tables/non_features.h"
#include "extract/unicode.h"

namespace lupi {
namespace {

/// Enough for states or makes of car. More values than this are names or free text.
constexpr std::size_t kMostCategoryValues = 64;
/// A category's values repeat: each stands in this many rows, on average.
constexpr std::size_t kFewestRowsPerValue = 2;

/// Blanks get an indicator if they are at least this many, and one in so many rows. Once standardised, an indicator
/// of fewer would only make outliers of their rows.
constexpr Index kFewestBlanksToMark = 2;
constexpr Index kMarkedBlanksAreOneIn = 20;

using RowFlags = Eigen::Array<bool, Eigen::Dynamic, 1>;

struct Indicator {
  std::string name;
  RowFlags rows;
};

RowFlags rows_with_value(const Strings& cells, const std::string& value) {
  RowFlags rows(cells.size());
  for (Index row = 0; row < rows.size(); ++row) rows[row] = cells[row] == value;
  return rows;
}

std::string name_of_column(const FeatureTable& table, int column) {
  return table.columns.empty() ? fmt::format("column {}", column + 1) : table.columns[column];
}

bool is_category(const RawTable& raw, int column) {
  return raw.non_features.at(column) == NonFeature::text && !names_identifier(name_of_column(raw.table, column)) &&
         !category_values(raw.text_cells.at(column)).empty();
}

/// Clears `blank` for the rows that have a value in any category.
void encode_categories(RawTable& raw, std::vector<Indicator>& indicators, RowFlags& blank) {
  for (auto& [column, cells] : raw.text_cells) {
    if (!is_category(raw, column)) continue;
    const std::string name = name_of_column(raw.table, column);
    const Strings values = category_values(cells);

    raw.non_features[column] = NonFeature::category;
    for (std::string& cell : cells) cell = case_folded(cell);
    CategoryColumn category{.name = name, .cells = cells};
    for (const std::string& value : values) {
      category.indicators.push_back(fmt::format("{}={}", name, value));
      indicators.push_back({.name = category.indicators.back(), .rows = rows_with_value(cells, value)});
    }
    blank = blank && rows_with_value(cells, "");
    raw.table.categories.push_back(std::move(category));
  }
}

void fill_blank_cells(RawTable& raw, std::vector<Indicator>& indicators, const RowFlags& blank_rows) {
  FeatureTable& table = raw.table;
  const Index rows_with_values = (!blank_rows).count();
  for (int column = 0; column < table.features.cols(); ++column) {
    const Eigen::ArrayXf values = table.features.col(column);
    const RowFlags missing = values.isNaN();
    if (!missing.any() || missing.all()) continue;
    const double mean = missing.select(0.0, values.cast<double>()).sum() / static_cast<double>((!missing).count());
    table.features.col(column) = missing.select(static_cast<float>(mean), values).matrix();

    const Index blanks = (missing && !blank_rows).count();
    if (raw.non_features.contains(column) || blanks == 0) continue;
    const bool marked = blanks >= kFewestBlanksToMark && kMarkedBlanksAreOneIn * blanks >= rows_with_values;
    const std::string name = name_of_column(table, column);
    table.filled.push_back({.name = name, .blanks = static_cast<std::size_t>(blanks), .has_indicator = marked});
    if (marked) indicators.push_back({.name = name + " is blank", .rows = missing});
  }
}

void append_indicators(FeatureTable& table, const std::vector<Indicator>& indicators) {
  const Index width = table.features.cols();
  table.features.conservativeResize(Eigen::NoChange, width + std::ssize(indicators));
  for (Index i = 0; i < std::ssize(indicators); ++i) {
    table.features.col(width + i) = indicators[i].rows.cast<float>().matrix();
    if (!table.columns.empty()) table.columns.push_back(indicators[i].name);
  }
}

/// The number of each cell's value; NaN where it is blank.
Eigen::VectorXf value_numbers(const Strings& cells) {
  std::map<std::string_view, float> numbers{{"", std::numeric_limits<float>::quiet_NaN()}};
  Eigen::VectorXf values(cells.size());
  for (Index row = 0; row < values.size(); ++row)
    values[row] = numbers.try_emplace(cells[row], static_cast<float>(numbers.size())).first->second;
  return values;
}

}  // namespace

Strings filled_in_cells(const Csv& csv, std::size_t column) {
  Strings cells;
  cells.reserve(csv.rows());
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const bool missing = std::isnan(csv.try_number(row, column).value_or(0));
    cells.push_back(missing ? "" : csv.text(row, column));
  }
  return cells;
}

Strings category_values(const Strings& cells) {
  std::set<std::string> values;
  std::size_t filled = 0;
  for (const std::string& cell : cells) {
    if (cell.empty()) continue;
    ++filled;
    values.insert(case_folded(cell));
    if (values.size() > kMostCategoryValues) return {};
  }

  const bool constant = values.size() == 1 && filled == cells.size();
  if (constant || filled < kFewestRowsPerValue * values.size()) return {};
  return {values.begin(), values.end()};
}

bool has_categories(const RawTable& raw) {
  return std::ranges::any_of(raw.text_cells, [&](const auto& entry) { return is_category(raw, entry.first); });
}

void take_file_names_as_ids(RawTable& raw) {
  FeatureTable& table = raw.table;
  if (!table.ids.empty() && !table.ids_are_index) return;
  for (const auto& [column, cells] : raw.text_cells) {
    const auto names_files = [key = name_key(name_of_column(table, column))](auto name) {
      return name_key(name) == key;
    };
    const bool distinct = std::set(cells.begin(), cells.end()).size() == cells.size();
    if (std::ranges::none_of(kPathColumns, names_files) || !distinct || contains(cells, "")) continue;

    table.ids = cells;
    table.ids_are_index = false;
    table.by_class = false;
    raw.non_features[column] = NonFeature::reserved_text;
    return;
  }
}

void allow_blank_cells(RawTable& raw) {
  std::erase_if(raw.problems, [&](const auto& entry) { return !raw.non_features.contains(entry.first); });
  for (const auto& [column, problem] : raw.problems_besides_blanks) raw.problems[column] = problem;
}

void encode_metadata(RawTable& raw) {
  FeatureTable& table = raw.table;
  RowFlags blank = RowFlags::Constant(table.features.rows(), true);
  for (int column = 0; column < table.features.cols() && blank.any(); ++column) {
    if (!raw.non_features.contains(column)) blank = blank && table.features.col(column).array().isNaN();
  }

  std::vector<Indicator> indicators;
  encode_categories(raw, indicators, blank);
  fill_blank_cells(raw, indicators, blank);
  append_indicators(table, indicators);
  table.blank_rows = indices_where(blank.size(), [&](int row) { return blank[row]; });
}

void drop_categories_that_copy(const Strings& labels, const Strings& keep, FeatureTable& table) {
  std::vector<CategoryColumn> kept;
  Strings dropped;
  for (CategoryColumn& category : table.categories) {
    const bool listed = std::ranges::count(keep, name_key(category.name), name_key) > 0;
    if (listed || !recodes_labels(value_numbers(category.cells), labels)) {
      kept.push_back(std::move(category));
      continue;
    }

    std::ranges::copy(category.indicators, std::back_inserter(dropped));
    for (SpareColumn& column : table.spare) {
      if (column.name == category.name) column.reason = NonFeature::label_copy;
    }
  }

  table.categories = std::move(kept);
  if (dropped.empty()) return;
  select_columns(
      table, indices_where(std::ssize(table.columns), [&](int i) { return !contains(dropped, table.columns[i]); }));
}

}  // namespace lupi
