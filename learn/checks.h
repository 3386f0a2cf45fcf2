#pragma once

#include "learn/training_set.h"

namespace lupi {

/// Throws unless every size, label and row number of a set agrees with the rest, and every value is finite. The
/// methods index by them without looking again.
void check_training_set(const TrainingSet& set);

}  // namespace lupi
