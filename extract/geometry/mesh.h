#pragma once

#include <vector>

#include "core/files.h"

namespace lupi {

/// The materials, buffers and textures that a mesh file names and that exist.
std::vector<fs::path> mesh_companions(const fs::path& mesh);

}  // namespace lupi
