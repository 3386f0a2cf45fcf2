#pragma once

#include <string>
#include <vector>

#include "core/files.h"

namespace lupi {

/// Of a mesh and its companions, the file that a name inside the mesh refers to; or null.
const fs::path* listed_file(const std::vector<fs::path>& files, const std::string& name);

}  // namespace lupi
