// Helpers for the matrices and lists of <lupi/features.h>.

#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "lupi/features.h"

namespace lupi {

using Vector = Eigen::VectorXd;

/// The number of columns that a layout describes.
inline Index width_of(const Layout& layout) {
  Index width = 0;
  for (const Block& block : layout) width += block.width;
  return width;
}

inline bool holds_only_histograms(const Layout& layout) {
  return std::ranges::all_of(layout, [](const Block& block) { return block.kind == FeatureKind::histogram; });
}

/// The given entries of a list.
template <class T>
std::vector<T> take(const std::vector<T>& from, const Indices& rows) {
  std::vector<T> taken;
  taken.reserve(rows.size());
  for (const int row : rows) taken.push_back(from[row]);
  return taken;
}

/// The numbers below `count` that pass a test, ascending.
template <class Test>
Indices indices_where(Index count, const Test& test) {
  Indices found;
  for (int i = 0; i < count; ++i) {
    if (test(i)) found.push_back(i);
  }
  return found;
}

inline Indices all_indices(Index count) {
  return indices_where(count, [](int) { return true; });
}

}  // namespace lupi
