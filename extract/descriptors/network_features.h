#pragma once

#include "extract/recipe.h"
#include "models/hub.h"
#include "models/preprocessing.h"

namespace lupi {

/// The bytes of a file that, given as the part's `weights`, lets it run on pictures with nothing from the hub. A
/// text tower is left out.
std::string embeddable_weights(const RecipePart& part, const HubOptions& hub);

/// How pictures are prepared for this part of a recipe; none if it is no network.
std::optional<Preprocessing> network_preprocessing(const RecipePart& part);

}  // namespace lupi
