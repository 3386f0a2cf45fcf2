#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/files.h"
#include "core/text.h"

namespace lupi {

/// The most columns that a table may have, in any format.
inline constexpr std::size_t kMaxColumns = 1'000'000;

/// A delimited table as spreadsheets save it: commas, semicolons or tabs; decimal points or commas; with or without
/// title lines, blank rows, empty columns and repeated headers. What could mean two things is an error.
class Csv {
 public:
  explicit Csv(const fs::path& path) : Csv(read_text(path), path.string()) {}
  Csv(std::string text, std::string name);
  Csv(const Csv&) = delete;
  Csv& operator=(const Csv&) = delete;
  ~Csv() = default;

  /// The columns' names; all empty if the first row is only numbers.
  const Strings& header() const { return header_; }
  std::size_t rows() const { return rows_.size(); }

  /// The column with the first of these names, in any case.
  std::optional<std::size_t> column(std::initializer_list<std::string_view> names) const;
  std::size_t required_column(std::string_view name) const;

  /// A cell's text; empty where there is no such column.
  std::string text(std::size_t row, std::optional<std::size_t> column) const;

  /// A cell's number; NaN where it is empty or marks a missing value.
  double number(std::size_t row, std::size_t column) const;
  double finite_number(std::size_t row, std::size_t column) const;

  /// The same as `number`, but nothing where that would be an error.
  std::optional<double> try_number(std::size_t row, std::size_t column) const;

  /// Whether a cell holds words. An empty cell does not, nor does a number in a form that is not read, such as 5%.
  bool holds_words(std::size_t row, std::size_t column) const;

  /// "FILE, line N", to start a message with.
  std::string place(std::size_t row) const;

  struct Row {
    std::size_t line = 0;
    std::vector<std::string_view> cells;
  };

 private:
  void find_header();
  void find_decimal_marks();
  bool is_ambiguous(std::string_view cell, std::size_t column) const;

  std::string text_;
  std::string name_;
  char separator_ = ',';
  Strings header_;
  std::vector<Row> rows_;
  /// For each column, the decimal mark that the file proves, or 0.
  std::string decimal_marks_;
};

/// Whether the first row is 0, 1, 2 and so on, which is how pandas names the columns of an array.
bool has_pandas_numbers(const Csv& csv);

/// One line of CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe, which Csv removes.
std::string csv_line(const Strings& cells);

}  // namespace lupi
