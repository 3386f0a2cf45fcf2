#pragma once

#include "core/text.h"

namespace lupi {

/// The one rule for a column of labels: those that stand for "no label" become empty. They are the marks that
/// spreadsheets, R and pandas write for a missing value, the word "unlabelled", and scikit-learn's -1, unless the
/// only labels are -1 and 1.
Strings without_missing_marks(Strings labels);

}  // namespace lupi
