#include "core/csv.h"

#include <array>
#include <cctype>
#include <cmath>
#include <map>

#include "core/error.h"

namespace lupi {
namespace {

/// The digits between two marks that group thousands.
constexpr std::size_t kGroupDigits = 3;

/// Whether a spreadsheet would run this text, once the apostrophes that guard it are gone.
bool looks_like_formula(std::string_view cell) {
  while (cell.starts_with('\'')) cell.remove_prefix(1);
  return !cell.empty() && contains(std::string_view("=+-@\t\r"), cell[0]) && !to_number(cell);
}

/// Splits RFC 4180 records, leaving out blank ones. Quoted cells are unescaped in place, so each cell is a view of
/// the text: a cell is written over itself, at a position that never passes the one being read.
class RecordSplitter {
 public:
  RecordSplitter(std::string& text, char separator) : text_(text), separator_(separator) {}

  std::vector<Csv::Row> records() {
    std::vector<Csv::Row> rows;
    while (read_at_ < text_.size()) {
      Csv::Row row = read_record(rows.empty() ? 0 : rows.back().cells.size());
      if (!std::ranges::all_of(row.cells, &std::string_view::empty)) rows.push_back(std::move(row));
    }
    return rows;
  }

  /// The line of a quote that never closed, or 0.
  std::size_t open_quote() const { return open_quote_; }

 private:
  bool next_is(char c) const { return read_at_ < text_.size() && text_[read_at_] == c; }

  bool at_end_of_cell() const {
    if (read_at_ == text_.size()) return true;
    const char next = text_[read_at_];
    return next == separator_ || next == '\n' || next == '\r';
  }

  void keep_character() {
    text_[write_at_] = text_[read_at_];
    ++write_at_;
    ++read_at_;
  }

  /// Stops one cell past the limit on columns, so that the caller can refuse the row.
  Csv::Row read_record(std::size_t expected_cells) {
    Csv::Row row{.line = line_, .cells = {}};
    row.cells.reserve(expected_cells);
    while (true) {
      const std::string_view cell = read_cell();
      row.cells.push_back(trim(cell));
      if (!next_is(separator_)) break;
      ++read_at_;
      if (row.cells.size() > kMaxColumns) break;
    }

    if (next_is('\r')) ++read_at_;
    if (next_is('\n')) ++read_at_;
    ++line_;
    return row;
  }

  std::string_view read_cell() {
    while (next_is(' ')) ++read_at_;
    const std::size_t start = read_at_;
    write_at_ = start;

    if (next_is('"')) read_quoted_text();
    while (!at_end_of_cell()) keep_character();
    return std::string_view(text_).substr(start, write_at_ - start);
  }

  /// From an opening quote to the closing one. Two quotes in a row stand for one.
  void read_quoted_text() {
    ++read_at_;
    open_quote_ = line_;
    while (read_at_ < text_.size()) {
      if (next_is('"')) {
        ++read_at_;
        if (!next_is('"')) {
          open_quote_ = 0;
          return;
        }
      }
      if (next_is('\n')) ++line_;
      keep_character();
    }
  }

  std::string& text_;
  char separator_;
  std::size_t read_at_ = 0;
  std::size_t write_at_ = 0;
  std::size_t line_ = 1;
  std::size_t open_quote_ = 0;
};

/// The commonest number of cells in a row, the larger on a tie, and how many rows have it.
std::pair<std::size_t, std::size_t> usual_width(const std::vector<Csv::Row>& rows) {
  std::map<std::size_t, std::size_t, std::greater<>> counts;
  for (const Csv::Row& row : rows) ++counts[row.cells.size()];
  if (counts.empty()) return {0, 0};
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

/// The separator under which most of the first rows have one width. Commas lose ties, since they may be decimal.
char find_separator(std::string_view text) {
  constexpr std::size_t kSampleBytes = 256U << 10U;  // Several rows, even of thousands of columns.

  char best = ',';
  std::size_t best_rows = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    std::string sample(text.substr(0, kSampleBytes));
    const auto [width, rows] = usual_width(RecordSplitter(sample, separator).records());
    if (width > 1 && rows > best_rows) {
      best = separator;
      best_rows = rows;
    }
  }
  return best;
}

std::size_t filled_cells(const Csv::Row& row) {
  return std::ranges::count_if(row.cells, [](auto cell) { return !cell.empty(); });
}

/// Whether `mark` stands where it could group thousands: 1,234 or 12,345,678, but not 0,123.
bool could_group(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t first = cell.find(mark);
  if (first == 0 || first > kGroupDigits || cell[0] == '0') return false;

  // From the first mark to the decimals, if there are any, it must be whole groups: each a mark and its digits.
  constexpr std::size_t kGroupLength = 1 + kGroupDigits;
  const char decimal_mark = mark == ',' ? '.' : ',';
  const std::string_view groups = cell.substr(0, cell.find(decimal_mark, first)).substr(first);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const bool fits = i % kGroupLength == 0 ? groups[i] == mark : groups[i] >= '0' && groups[i] <= '9';
    if (!fits) return false;
  }
  return groups.size() % kGroupLength == 0;
}

/// Drops the no-break spaces with which French and other spreadsheets group thousands.
std::string without_grouping_spaces(std::string_view cell) {
  std::string spelled(cell);
  for (const std::string_view space : {"\u00A0", "\u202F"}) {
    for (std::size_t at = spelled.find(space); at != std::string::npos; at = spelled.find(space, at)) {
      const std::size_t next = at + space.size();
      if (std::min(spelled.find_first_not_of("0123456789", next), spelled.size()) != next + kGroupDigits) break;
      spelled.erase(at, space.size());
    }
  }
  return spelled;
}

std::optional<double> read_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const auto plain = to_number(cell)) return plain;
  }
  constexpr std::size_t kLongestNumber = 400;  // The largest double has 309 digits.
  if (cell.size() > kLongestNumber) return std::nullopt;

  std::string spelled = without_grouping_spaces(cell);
  constexpr std::string_view kMinusSign = "\u2212";
  if (spelled.starts_with(kMinusSign)) spelled.replace(0, kMinusSign.size(), "-");

  const char other = decimal_mark == ',' ? '.' : ',';
  if (spelled.find(other) != std::string::npos && !could_group(spelled, other)) return std::nullopt;
  std::erase(spelled, other);
  std::ranges::replace(spelled, ',', '.');
  return to_number(spelled);
}

bool is_numeric(std::string_view cell) { return read_number(cell, '.') || read_number(cell, ','); }

/// Whether a cell is a number as a spreadsheet's formats show it: 5%, $5, (5), 5-, <5, 1 500, 5 kg or 2.5kg.
bool is_formatted_number(std::string_view cell) {
  constexpr std::size_t kLongestCell = 48;
  constexpr std::size_t kLongestUnit = 4;
  const std::size_t first = cell.find_first_of("0123456789");
  if (first == std::string_view::npos || cell.size() > kLongestCell) return false;
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  const std::string_view before = trim(cell.substr(0, first));
  const std::string_view after = trim(cell.substr(end));

  const auto is_letter = [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; };
  const auto is_spacing = [](char c) { return c == ' ' || c == '\'' || static_cast<unsigned char>(c) > 127; };
  std::string digits(cell.substr(first, end - first));
  std::erase_if(digits, is_spacing);
  if (!is_numeric(digits) || before.size() > kLongestUnit || after.size() > kLongestUnit) return false;

  // Codes such as A7, #7, 7b and 7.jpg are words.
  if (std::ranges::any_of(before, is_letter) || before.starts_with('#') || after.starts_with('.')) return false;
  const bool has_fraction = digits.find_first_of(".,") != std::string::npos;
  return after.empty() || !is_letter(cell[end]) || has_fraction;
}

/// The decimal mark that this cell can only have, or 0.
char proven_mark(std::string_view cell) {
  const std::size_t last = cell.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  const char mark = cell[last];
  return !could_group(cell, mark) && read_number(cell, mark) ? mark : '\0';
}

bool is_comment_row(const Csv::Row& row) { return row.cells[0].starts_with("# ") && filled_cells(row) == 1; }

bool is_totals_row(const Csv::Row& row) {
  constexpr std::array kWords{"total", "totals", "grand total", "sum"};
  return !row.cells.empty() && contains(kWords, lower(row.cells[0]));
}

bool holds_only_numbers(const Csv::Row& row) {
  return std::ranges::all_of(row.cells, [](auto cell) { return cell.empty() || is_numeric(cell); });
}

/// Removes the lines above the table, which fill far fewer cells than its rows do.
void drop_titles(std::vector<Csv::Row>& rows) {
  constexpr std::size_t kMostTitleRows = 20;
  std::size_t fullest = 0;
  for (std::size_t i = 0; i < std::min(rows.size(), kMostTitleRows); ++i) {
    fullest = std::max(fullest, filled_cells(rows[i]));
  }

  const auto is_of_table = [&](const Csv::Row& row) {
    const std::size_t filled = filled_cells(row);
    return filled == fullest || (filled > 1 && 2 * filled > fullest) || holds_only_numbers(row);
  };
  rows.erase(rows.begin(), std::ranges::find_if(rows, is_of_table));
}

/// Removes the columns that are empty in the top row and in all others. No row may be longer than the top one.
void drop_empty_columns(Csv::Row& top, std::vector<Csv::Row>& rows) {
  std::vector<bool> used(top.cells.size());
  const auto note_used = [&](const Csv::Row& row) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) used[i] = used[i] || !row.cells[i].empty();
  };
  note_used(top);
  std::ranges::for_each(rows, note_used);

  const auto keep_used = [&](Csv::Row& row) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (!used[i]) continue;
      row.cells[kept] = row.cells[i];
      ++kept;
    }
    row.cells.resize(kept);
  };
  keep_used(top);
  std::ranges::for_each(rows, keep_used);
}

/// What to add to the error for a cell that is not read as a number.
std::string_view number_advice(std::string_view cell) {
  if (is_numeric(cell)) return " with the decimal mark of the other rows";
  if (is_formatted_number(cell)) return "; save it without units, signs of currency or spaces";
  return "";
}

}  // namespace

Csv::Csv(std::string text, std::string name) : text_(std::move(text)), name_(std::move(name)) {
  constexpr std::string_view kExcelHint = "sep=";  // A first line that names the separator.
  if (text_.size() > kExcelHint.size() && lower(text_.substr(0, kExcelHint.size())) == kExcelHint) {
    separator_ = text_[kExcelHint.size()];
    text_.erase(0, kExcelHint.size() + 1);
  } else {
    separator_ = find_separator(text_);
  }

  RecordSplitter splitter(text_, separator_);
  rows_ = splitter.records();
  if (splitter.open_quote() != 0) fail("{}, line {}: a quote is never closed", name_, splitter.open_quote());
  if (rows_.empty()) fail("{} is empty", name_);
  for (std::size_t row = 0; row < rows(); ++row) {
    if (rows_[row].cells.size() > kMaxColumns)
      fail("{}: more than the limit of {} columns", place(row), kMaxColumns);
  }

  find_header();
  find_decimal_marks();
  if (rows() > 1 && is_totals_row(rows_.back()) && std::ranges::count_if(rows_, is_totals_row) == 1) {
    fail("{} looks like a row of totals; remove it, or move it up if it is data", place(rows() - 1));
  }
}

void Csv::find_header() {
  std::erase_if(rows_, is_comment_row);
  drop_titles(rows_);
  if (rows_.empty()) fail("{} holds no table", name_);

  // A header is taken out of the rows, and so is each repeat of it, as in files that have been joined.
  Row top = rows_[0];
  const bool is_header = !holds_only_numbers(top);
  if (is_header) std::erase_if(rows_, [&](const Row& row) { return row.cells == top.cells; });

  const std::size_t width = top.cells.size();
  for (std::size_t row = 0; row < rows(); ++row) {
    auto& cells = rows_[row].cells;
    while (cells.size() > width && cells.back().empty()) cells.pop_back();
    if (cells.size() > width) {
      fail("{}: {} cells under {} columns; quote any cell that holds '{}'", place(row), cells.size(), width,
           separator_);
    }
  }

  drop_empty_columns(top, rows_);
  for (const std::string_view cell : top.cells) header_.emplace_back(is_header ? cell : "");
}

void Csv::find_decimal_marks() {
  decimal_marks_.assign(header_.size(), 0);
  for (const Row& row : rows_) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (decimal_marks_[i] == 0) decimal_marks_[i] = proven_mark(row.cells[i]);
    }
  }

  // A column that proves nothing follows the others, if they agree.
  const bool points = contains(decimal_marks_, '.');
  const bool commas = contains(decimal_marks_, ',');
  if (points != commas) std::ranges::fill(decimal_marks_, points ? '.' : ',');
}

std::optional<std::size_t> Csv::column(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto matches = [key = name_key(name)](const std::string& one) { return name_key(one) == key; };
    if (std::ranges::count_if(header_, matches) > 1) fail("{} has two columns named '{}'", name_, name);
    if (const auto found = std::ranges::find_if(header_, matches); found != header_.end()) {
      return found - header_.begin();
    }
  }
  return std::nullopt;
}

std::size_t Csv::required_column(std::string_view name) const {
  const auto found = column({name});
  if (!found) fail("{} needs a column named '{}'; its header is '{:.80}'", name_, name, join(header_, ","));
  return *found;
}

std::string Csv::text(std::size_t row, std::optional<std::size_t> column) const {
  if (!column || *column >= rows_[row].cells.size()) return "";
  const std::string_view cell = rows_[row].cells[*column];
  return std::string(cell.starts_with('\'') && looks_like_formula(cell) ? cell.substr(1) : cell);
}

bool Csv::is_ambiguous(std::string_view cell, std::size_t column) const {
  return decimal_marks_[column] == 0 && (could_group(cell, ',') || (separator_ == ';' && could_group(cell, '.')));
}

std::optional<double> Csv::try_number(std::size_t row, std::size_t column) const {
  const auto& cells = rows_[row].cells;
  if (column >= cells.size() || is_ambiguous(cells[column], column)) return std::nullopt;
  const char mark = decimal_marks_[column];
  if (const auto value = read_number(cells[column], mark == 0 ? '.' : mark)) return value;

  constexpr std::array kMissing{"", "na", "n/a", "#n/a", "null", "none", "-", "?"};
  const std::string word = lower(cells[column]);
  if (contains(kMissing, word)) return std::nan("");
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

double Csv::number(std::size_t row, std::size_t column) const {
  if (const auto value = try_number(row, column)) return *value;

  const auto& cells = rows_[row].cells;
  if (column >= cells.size()) fail("{}: {} cells under {} columns", place(row), cells.size(), header_.size());
  const std::string_view cell = cells[column];
  if (is_ambiguous(cell, column)) {
    fail(
        "{}: '{}' is ambiguous, since its mark may be decimal or group thousands; save the file with commas "
        "between cells and decimal points",
        place(row), cell);
  }
  fail("{}, column {} '{}': '{:.40}' is not a number{}", place(row), column + 1, header_[column], cell,
       number_advice(cell));
}

bool Csv::holds_words(std::size_t row, std::size_t column) const {
  const auto& cells = rows_[row].cells;
  return column < cells.size() && !try_number(row, column) && !is_formatted_number(cells[column]);
}

double Csv::finite_number(std::size_t row, std::size_t column) const {
  const double value = number(row, column);
  if (!std::isfinite(static_cast<float>(value))) {
    fail("{}, column {} '{}': '{}' is missing or not a finite number; fill it in or remove the row", place(row),
         column + 1, header_[column], text(row, column));
  }
  return value;
}

std::string Csv::place(std::size_t row) const { return fmt::format("{}, line {}", name_, rows_[row].line); }

bool has_pandas_numbers(const Csv& csv) {
  constexpr std::size_t kFewestColumns = 3;
  if (!std::ranges::all_of(csv.header(), &std::string::empty) || csv.header().size() < kFewestColumns) return false;
  const std::size_t first = csv.text(0, 0).empty() ? 1 : 0;
  for (std::size_t column = first; column < csv.header().size(); ++column) {
    if (csv.text(0, column) != std::to_string(column - first)) return false;
  }
  return true;
}

std::string csv_line(const Strings& cells) {
  Strings written;
  for (const std::string& cell : cells) {
    std::string escaped = looks_like_formula(cell) ? "'" : "";
    for (const char c : cell) escaped.append(c == '"' ? 2 : 1, c);

    const bool needs_quotes = cell.find_first_of(",;\t\"\r\n") != std::string::npos;
    written.push_back(needs_quotes ? '"' + escaped + '"' : escaped);
  }
  return join(written, ",") + '\n';
}

}  // namespace lupi
