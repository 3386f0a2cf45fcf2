#include "pipeline/data/intervals.h"

#include <boost/regex.hpp>
#include <cmath>

#include "core/error.h"

namespace lupi {
namespace {

constexpr double kLatestBound = 1e9;

/// From 1.5s, 01:30 or 00:01:30.5.
std::optional<double> written_seconds(std::string text) {
  static const boost::regex clock(R"((?:(\d{1,4}):)?(\d{1,4}):(\d\d(?:\.\d+)?))");
  std::ranges::replace(text, ',', '.');
  if (text.ends_with('s')) return to_number(trim(text.substr(0, text.size() - 1)));

  boost::smatch match;
  if (!boost::regex_match(text, match, clock)) return std::nullopt;
  double seconds = 0;
  for (int field = 1; field <= 3; ++field) seconds = 60 * seconds + to_number(match.str(field)).value_or(0);
  return seconds;
}

}  // namespace

IntervalColumns::IntervalColumns(const Csv& csv)
    : csv_(csv),
      start_(csv.column({"start", "start_frame", "start_time", "time_start", "start_seconds", "start_sec"})),
      end_(csv.column({"end", "end_frame", "stop_frame", "end_time", "time_end", "end_seconds", "end_sec"})) {}

std::optional<IntervalColumns::Bound> IntervalColumns::bound_at(std::size_t row,
                                                                std::optional<std::size_t> column) const {
  const std::string text = csv_.text(row, column);
  if (text.empty()) return std::nullopt;

  const std::string name = lower(csv_.header()[*column]);
  const bool has_unit = text.ends_with('s') || contains(text, ':');
  const bool named_seconds = name.find("time") != std::string::npos || name.find("sec") != std::string::npos;
  const Bound bound{.value = has_unit ? written_seconds(text).value_or(-1) : csv_.finite_number(row, *column),
                    .seconds = has_unit || named_seconds};
  const bool in_range = bound.value >= 0 && bound.value < kLatestBound;
  if (!in_range || (!bound.seconds && bound.value != std::floor(bound.value))) {
    fail("{}: {} is '{}', but must be a frame number, or a time written as 1.5s or 00:00:01.5", csv_.place(row),
         name, text);
  }
  return bound;
}

Interval IntervalColumns::at(std::size_t row) const {
  const Bound start = bound_at(row, start_).value_or(Bound());
  const std::optional<Bound> end = bound_at(row, end_);
  if (!end) return {.start = start.value, .seconds = start.seconds};

  const bool one_unit = start.seconds == end->seconds || start.value == 0;
  if (!one_unit || (end->value > 0 && end->value < start.value))
    fail("{}: start and end must be in one unit, and in order", csv_.place(row));
  return {.start = start.value, .end = end->value, .seconds = start.seconds || end->seconds};
}

}  // namespace lupi
