#pragma once

#include "extract/media/raster.h"

namespace lupi {

struct MaskLabels {
  ValueRange range;       ///< Without the void.
  bool has_void = false;  ///< Some pixels are 255, which marks those that have no label.
};

/// The labels of a segmentation mask that would look black as it is: flat grey areas with values such as 0, 1, 2.
/// None for any other picture, a dark photo included.
std::optional<MaskLabels> labels_of(const Raster& raster);

}  // namespace lupi
