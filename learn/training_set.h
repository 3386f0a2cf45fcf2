// Operations on the sets of <lupi/training_set.h>.

#pragma once

#include "core/matrix.h"
#include "lupi/training_set.h"

namespace lupi {

/// The same set, with twins shuffled across samples, and privileged labels across rows.
TrainingSet placebo_of(TrainingSet set, std::uint64_t seed);

/// The mean of each list of rows; zero for an empty list.
Features mean_rows(const Features& x, const std::vector<Indices>& lists);

}  // namespace lupi
