#pragma once

#include "extract/formats.h"

namespace lupi {

/// A delimited file with a column of paths. Its reader is in pipeline/sources, since it lists items of any kind.
Format manifest_format();

}  // namespace lupi
