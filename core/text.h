#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lupi {

using Strings = std::vector<std::string>;

std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator = ", ");

/// Lines without their endings, which may be LF, CRLF or CR.
std::vector<std::string_view> lines_of(std::string_view text);

/// The pieces between runs of white space.
std::vector<std::string_view> words_of(std::string_view text);

/// The number that is the whole of `text`, in the C locale's spelling.
std::optional<double> to_number(std::string_view text);

/// The form under which names are compared: without case, spaces, underscores or hyphens between words.
std::string name_key(std::string_view name);

/// Orders runs of digits by value: frame2 before frame10.
bool natural_less(std::string_view left, std::string_view right);

/// Throws a UsageError that offers the nearest known name.
[[noreturn]] void fail_unknown(std::string_view what, std::string_view name, const Strings& known);

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// The entry of a registry whose `name` member is `name`.
template <class Entries>
const auto& find_named(const Entries& entries, std::string_view name, std::string_view what) {
  Strings known;
  for (const auto& entry : entries) {
    if (entry.name == name) return entry;
    known.emplace_back(entry.name);
  }
  fail_unknown(what, name, known);
}

}  // namespace lupi
