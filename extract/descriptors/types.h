#pragma once

#include "extract/recipe.h"
#include "models/preprocessing.h"

namespace lupi {

/// How pictures are prepared for this part of a recipe; none if it is no network.
std::optional<Preprocessing> network_preprocessing(const RecipePart& part);

}  // namespace lupi
