#pragma once

#include "learn/method.h"

namespace lupi {

/// The paper's solver at work: the accuracy on some test samples after each round, a row for each number of rows m.
/// The set must have two classes. Empty where the histograms are so wide that it would take more than seconds.
Matrix falm_accuracy_by_round(const TrainingSet& set, const Features& test, const Indices& test_labels,
                              const Indices& row_counts);

}  // namespace lupi
