#pragma once

#include <functional>

#include "pipeline/config/experiment.h"

namespace lupi {

/// Who does a stage's work.
struct Workers {
  WorkSlice slice{};  ///< What this process does.
  /// If set, has other processes put these pieces into the cache first.
  std::function<void(const std::vector<std::uint64_t>& missing)> delegate{};
};

}  // namespace lupi
