#pragma once

#include "pipeline/features/copies/plane.h"

namespace lupi {

/// Whether there is enough in a picture to tell its copies from others. A blank or a ramp has not.
bool has_detail(const Fingerprint& print);

/// How far `copy` is from being a copy of `original`, as a share of what is allowed: under 1, it is one. `copy` is
/// put in this orientation, and is compared as it is, and then aligned from a guess at its place in `original`.
float copy_distance(const Fingerprint& original, const Fingerprint& copy, Orientation orientation,
                    const Warp& guess);

}  // namespace lupi
