#include "core/csv.h"

#include <array>
#include <cctype>
#include <cmath>
#include <map>

#include "core/error.h"

namespace lupi {
namespace {

bool looks_like_formula(std::string_view cell) {
  while (cell.starts_with('\'')) cell.remove_prefix(1);
  return !cell.empty() && contains(std::string_view("=+-@\t\r"), cell[0]) && !to_number(cell);
}

/// Splits RFC 4180 records, leaving out blank ones. Quoted cells are unescaped in place.
class RecordSplitter {
 public:
  RecordSplitter(std::string& text, char separator) : text_(text), separator_(separator) {}

  std::vector<Csv::Row> records() {
    std::vector<Csv::Row> rows;
    while (at_ < text_.size()) {
      Csv::Row row{line_++, {}};
      if (!rows.empty()) row.cells.reserve(rows.back().cells.size());
      do {
        row.cells.push_back(trim(cell()));
      } while (skip(separator_) && row.cells.size() <= kMaxColumns);
      skip('\r');
      skip('\n');
      if (std::ranges::any_of(row.cells, [](auto one) { return !one.empty(); })) rows.push_back(std::move(row));
    }
    return rows;
  }

  /// The line of a quote that never closed, or 0.
  std::size_t open_quote() const { return open_quote_; }

 private:
  bool skip(char c) {
    const bool found = at_ < text_.size() && text_[at_] == c;
    at_ += found ? 1 : 0;
    return found;
  }

  std::string_view cell() {
    while (skip(' ')) {
    }
    const std::size_t start = at_;
    std::size_t end = at_;
    if (skip('"')) {
      open_quote_ = line_ - 1;
      while (at_ < text_.size()) {
        if (skip('"') && (at_ == text_.size() || text_[at_] != '"')) {
          open_quote_ = 0;
          break;
        }
        line_ += text_[at_] == '\n' ? 1 : 0;
        text_[end++] = text_[at_++];
      }
    }
    while (at_ < text_.size() && text_[at_] != separator_ && text_[at_] != '\n' && text_[at_] != '\r') {
      text_[end++] = text_[at_++];
    }
    return std::string_view(text_).substr(start, end - start);
  }

  std::string& text_;
  char separator_;
  std::size_t at_ = 0;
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
  char best = ',';
  std::size_t best_rows = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    std::string sample(text.substr(0, 1U << 18U));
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
  if (first == 0 || first > 3 || cell[0] == '0') return false;
  cell = cell.substr(0, cell.find(mark == ',' ? '.' : ',', first));
  for (std::size_t i = first; i < cell.size(); ++i) {
    if ((i - first) % 4 == 0 ? cell[i] != mark : (cell[i] < '0' || cell[i] > '9')) return false;
  }
  return (cell.size() - first) % 4 == 0;
}

/// Drops the no-break spaces with which French and other spreadsheets group thousands.
std::string without_grouping_spaces(std::string_view cell) {
  constexpr std::size_t kGroupDigits = 3;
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
  if (spelled.starts_with("−")) spelled.replace(0, 3, "-");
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

}  // namespace

Csv::Csv(std::string text, std::string name) : text_(std::move(text)), name_(std::move(name)) {
  if (lower(text_.substr(0, 4)) == "sep=" && text_.size() > 4) {  // Excel's hint
    separator_ = text_[4];
    text_.erase(0, 5);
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
  const auto is_total = [](const Row& row) {
    constexpr std::array kWords{"total", "totals", "grand total", "sum"};
    return !row.cells.empty() && row.cells[0].size() < 12 && contains(kWords, lower(row.cells[0]));
  };
  if (rows() > 1 && is_total(rows_.back()) && std::ranges::count_if(rows_, is_total) == 1)
    fail("{} looks like a row of totals; remove it, or move it up if it is data", place(rows() - 1));
}

void Csv::find_header() {
  std::erase_if(rows_, [](const Row& row) { return row.cells[0].starts_with("# ") && filled_cells(row) == 1; });
  // Titles fill far fewer cells than the table below them.
  std::size_t fullest = 0;
  for (std::size_t i = 0; i < std::min<std::size_t>(rows(), 20); ++i) {
    fullest = std::max(fullest, filled_cells(rows_[i]));
  }
  const auto first = std::ranges::find_if(rows_, [&](const Row& row) {
    const std::size_t filled = filled_cells(row);
    return filled == fullest || (filled > 1 && 2 * filled > fullest) ||
           std::ranges::all_of(row.cells, [](auto cell) { return cell.empty() || is_numeric(cell); });
  });
  if (first == rows_.end()) fail("{} holds no table", name_);
  rows_.erase(rows_.begin(), first);

  const std::vector<std::string_view> top = rows_[0].cells;
  const bool named = std::ranges::any_of(top, [](auto cell) { return !cell.empty() && !is_numeric(cell); });
  if (named) std::erase_if(rows_, [&](const Row& row) { return row.cells == top; });

  std::vector<bool> used(top.size());
  for (std::size_t row = 0; row < rows(); ++row) {
    auto& cells = rows_[row].cells;
    while (cells.size() > top.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() > top.size()) {
      fail("{}: {} cells under {} columns; quote any cell that holds '{}'", place(row), cells.size(), top.size(),
           separator_);
    }
    for (std::size_t i = 0; i < cells.size(); ++i) used[i] = used[i] || !cells[i].empty();
  }
  for (std::size_t i = 0; i < top.size(); ++i) {
    used[i] = used[i] || !top[i].empty();
    if (used[i]) header_.emplace_back(named ? top[i] : "");
  }
  for (Row& row : rows_) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (used[i]) row.cells[kept++] = row.cells[i];
    }
    row.cells.resize(kept);
  }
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
  if (points != contains(decimal_marks_, ',')) std::ranges::fill(decimal_marks_, points ? '.' : ',');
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
  const std::string_view detail = is_numeric(cell) ? " with the decimal mark of the other rows"
                                  : is_formatted_number(cell)
                                      ? "; save it without units, signs of currency or spaces"
                                      : "";
  fail("{}, column {} '{}': '{:.40}' is not a number{}", place(row), column + 1, header_[column], cell, detail);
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
    const bool quoted = cell.find_first_of(",;\t\"\r\n") != std::string::npos;
    std::string& out = written.emplace_back(quoted ? "\"" : "");
    if (looks_like_formula(cell)) out += '\'';
    for (const char c : cell) out.append(c == '"' ? 2 : 1, c);
    if (quoted) out += '"';
  }
  return join(written, ",") + '\n';
}

}  // namespace lupi
