#pragma once

#include "core/matrix.h"

namespace lupi {

// What the numbers in a list stand for. Plain `Indices` is left for positions in a nearby list or matrix.

/// A class for each sample or item: from 0 to classes - 1, or kUnlabelled.
using ClassLabels = Indices;

/// A number for each sample or item. Those with equal numbers must stay on one side of a split or a fold.
using GroupNumbers = Indices;

/// Items of a Dataset, such as photos or clips. An item has one or more rows of features.
using ItemNumbers = Indices;

/// Rows of a matrix of features.
using RowNumbers = Indices;

/// Labelled samples of a PreparedSet, counted from 0 with the unlabelled rows left out.
using SampleNumbers = Indices;

}  // namespace lupi
