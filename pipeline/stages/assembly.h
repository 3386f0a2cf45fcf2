#pragma once

#include "pipeline/stages/extraction.h"
#include "pipeline/stages/scan.h"

namespace lupi {

/// A study in the terms of learn/.
struct Assembly {
  Dataset data;
  std::vector<const Item*> items;  ///< The main items of the data set, in id order.
  Strings notes{};

  bool has_fixed_test() const;
};

/// With the features of each source; or without any, to check a plan before they are extracted.
Assembly assemble(const Study& study, std::vector<Extracted> features, const Experiment& experiment);

}  // namespace lupi
