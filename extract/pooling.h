#pragma once

#include "core/option_table.h"

namespace lupi {

/// Whether each view, frame or row of an item is a sample, or their mean is.
enum class Pooling { automatic, each, mean };

inline void declare_pooling(OptionTable& table, Pooling& pool) {
  table.choice(pool, "pool", {"auto", "each", "mean"},
               "Whether each view or frame is a sample, or their mean is; auto averages only frames");
}

}  // namespace lupi
