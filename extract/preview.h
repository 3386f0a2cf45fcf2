#pragma once

#include "extract/recipe.h"

namespace lupi {

/// At most `most` positions among `count`, evenly spaced.
Indices spread_over(std::size_t count, std::size_t most);

/// The width and height of a picture, as it is shown.
std::pair<int, int> picture_size(const fs::path& file);

/// Small JPEGs of an input as this part of a recipe gets it: a network's crop, frames or renders spread over all
/// that it takes, or a skeleton's poses drawn. At most `most` of them.
Strings preview(const RecipePart& part, const Input& input, std::size_t most);

}  // namespace lupi
