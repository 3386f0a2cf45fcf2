#pragma once

#include "extract/formats.h"
#include "extract/geometry/box_files/box_unions.h"

namespace lupi {

using BoxReader = void(const fs::path& path, BoxUnions& boxes);
using BoxFormat = ReadableFormat<BoxReader>;

/// The registry of this family of formats.
const std::vector<BoxFormat>& readable_box_formats();

}  // namespace lupi
