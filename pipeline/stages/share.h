#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace lupi {

/// The part of a stage's work that this process does. Every piece of work has a number.
struct Share {
  std::uint64_t index = 0;  ///< Of `count` parts, from 0.
  std::uint64_t count = 1;
  /// If set, has other processes put these pieces into the cache first.
  std::function<void(const std::vector<std::uint64_t>& missing)> delegate{};

  bool includes(std::uint64_t piece) const { return piece % count == index; }
};

}  // namespace lupi
