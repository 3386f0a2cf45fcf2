#pragma once

#include <vector>

#include "extract/media/image.h"
#include "models/preprocessing.h"

namespace lupi {

/// Appends the picture's normalised crop, channels last.
void append_network_input(const Picture& picture, const Preprocessing& steps, std::vector<float>& batch);

}  // namespace lupi
