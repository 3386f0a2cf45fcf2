#pragma once

#include "extract/recipe.h"

namespace lupi {

/// The width and height of a picture, as it is shown.
std::pair<int, int> picture_size(const fs::path& file);

}  // namespace lupi
