#pragma once

// Items that are tied stay on one side of every split. learn/splits.h applies that rule; this file finds the ties.

#include "pipeline/data/catalog.h"

namespace lupi {

inline constexpr int kNoCopies = -1;

/// For each source and item: a number that it shares with its near-copies in any source, or kNoCopies.
using CopySets = std::vector<Indices>;

struct Ties {
  std::vector<Indices> sets;  ///< For each source and item: a number that it shares with all that are tied to it.
  Strings notes;
};

/// The ties that names show: a group, a folder or a twin in common.
Ties ties_by_name(const Catalog& catalog);

/// Those, and the ties between identical items and between near-copies. `copies` is empty if none were looked for.
Ties all_ties(const Catalog& catalog, const CopySets& copies);

}  // namespace lupi
