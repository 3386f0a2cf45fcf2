#pragma once

#include "pipeline/evaluate/plan.h"
#include "pipeline/evaluate/trials.h"

namespace lupi {

struct AffordableVariants {
  Variants variants;
  Strings notes;  ///< What was left out, and how long the rest should take if that is long.
};

/// The plan's variants, without any paper's method that nobody named and that would take very long on these trials.
AffordableVariants affordable_variants(const Plan& plan, const Dataset& data, const std::vector<Trial>& trials);

}  // namespace lupi
