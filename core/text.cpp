#include "core/text.h"

#include <fmt/ranges.h>

#include <cctype>
#include <charconv>
#include <numeric>

#include "core/error.h"
#include "core/spelling.h"

namespace lupi {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Levenshtein's distance, keeping one row of its table at a time.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0];
    ++row[0];
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// Removes the leading digits from `text` and returns them without leading zeros.
std::string_view take_digits(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return digits;
}

}  // namespace

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    while (!text.empty() && contains(kSpaces, text.front())) text.remove_prefix(1);
    while (!text.empty() && contains(kSpaces, text.back())) text.remove_suffix(1);
    if (text.starts_with(kNoBreakSpace)) text.remove_prefix(kNoBreakSpace.size());
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
  }
  return text;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.emplace_back(text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
    text.remove_prefix(lines.back().size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(kSpaces); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kSpaces, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kSpaces, end);
  }
  return words;
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

std::string name_key(std::string_view name) {
  name = trim(name);
  constexpr std::size_t kExactDigits = 15;  // Longer numbers could be rounded to the same double.

  // The labels -1 and 1 differ; +1, 1 and 1.0 do not.
  if (const auto number = to_number(name); number && name.size() <= kExactDigits) return fmt::to_string(*number);

  std::string key;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool sign = name[i] == '-' && (i == 0 || i + 1 == name.size());
    const bool between_digits = i > 0 && i + 1 < name.size() && is_digit(name[i - 1]) && is_digit(name[i + 1]);
    if (sign || !contains(std::string_view(" _-"), name[i])) {
      key += name[i];
    } else if (between_digits) {
      key += '_';
    }
  }
  return key.empty() ? std::string(name) : lower(key);
}

bool natural_less(std::string_view left, std::string_view right) {
  std::string_view a = left;
  std::string_view b = right;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_digits(a);
      const std::string_view y = take_digits(b);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a[0] != b[0]) {
      return a.substr(0, 1) < b.substr(0, 1);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() != b.empty() ? a.empty() : left < right;
}

std::optional<std::string> slip_for(std::string_view name, const Strings& known) {
  constexpr std::size_t kLengthForTwoSlips = 5;
  const std::size_t most = name.size() < kLengthForTwoSlips ? 1 : 2;
  for (const std::string& one : known) {
    const bool same_letters = std::ranges::is_permutation(lower(name), lower(one));
    if (same_letters || edit_distance(lower(name), lower(one)) <= most) return one;
  }
  return std::nullopt;
}

void fail_unknown(std::string_view what, std::string_view name, const Strings& known) {
  if (known.empty()) fail<UsageError>("unknown {} '{}'; there are none", what, name);

  constexpr std::size_t kLongestCompared = 100;  // The distance takes time in proportion to the length.
  const std::string wanted = lower(name.substr(0, kLongestCompared));
  const auto nearest = std::ranges::min_element(
      known, {}, [&](const std::string& one) { return edit_distance(wanted, lower(one)); });
  fail<UsageError>("unknown {} '{}'; did you mean '{}'?", what, name, *nearest);
}

}  // namespace lupi
