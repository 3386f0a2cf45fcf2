#pragma once

#include <optional>

#include "core/text.h"
#include "learn/statistics.h"

namespace lupi {

// Each returns a whole SVG document.

struct IntervalRow {
  std::string label;
  double value = 0;
  std::optional<Range> interval{};
  bool control = false;  ///< Drawn in grey.
};

/// A row for each value: a dot, and a line across its interval.
std::string interval_chart(const std::vector<IntervalRow>& rows, const std::string& axis);

struct Curve {
  std::string label;
  std::vector<double> x{};
  std::vector<double> y{};

  void add(double at, double value) {
    x.push_back(at);
    y.push_back(value);
  }
};

struct LineOptions {
  std::string x_axis;
  std::string y_axis;
  bool markers = true;
  bool logarithmic = false;  ///< In x, with a tick at each value of the first curve.
};

std::string line_chart(const std::vector<Curve>& curves, const LineOptions& options);

struct Distribution {
  std::string label;
  Vector values;
};

/// A smoothed histogram of each distribution, over this range of values.
std::string density_chart(const std::vector<Distribution>& distributions, const Range& range,
                          const std::string& axis);

/// Cells coloured by value: blue above zero, orange below. Zeros are left blank.
std::string heat_map(const Matrix& values, const Strings& rows, const Strings& columns, int decimals);

/// Methods by mean rank, with a bar across each run of those that differ by less than the critical difference.
std::string critical_difference_chart(const Strings& names, const Friedman& test);

}  // namespace lupi
