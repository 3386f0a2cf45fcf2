#pragma once

#include "core/csv.h"
#include "extract/input.h"

namespace lupi {

/// A manifest's columns for the part of a recording that each row means.
class IntervalColumns {
 public:
  explicit IntervalColumns(const Csv& csv);

  /// The whole recording if the row gives neither a start nor an end.
  Interval at(std::size_t row) const;

 private:
  struct Bound {
    double value = 0;
    bool seconds = false;
  };

  std::optional<Bound> bound_at(std::size_t row, std::optional<std::size_t> column) const;

  const Csv& csv_;
  std::optional<std::size_t> start_;
  std::optional<std::size_t> end_;
};

}  // namespace lupi
