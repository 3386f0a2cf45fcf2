#pragma once

#include "extract/descriptors/local_descriptor.h"

namespace lupi {

/// HOG or HOF over space-time blocks of 2 x 2 x 3 cells, sampled densely where there is motion (Laptev et al.
/// 2008).
///
/// A descriptor runs over time, then rows, then columns, then bins. Bin k is centred on the direction 45 k degrees
/// clockwise from the x axis, as seen on screen; HOF has a ninth bin for no motion. The descriptor is the square
/// root of its L1-normalised votes.
std::unique_ptr<LocalDescriptor> make_space_time(const RecipePart& part);

}  // namespace lupi
