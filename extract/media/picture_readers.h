#pragma once

#include <string_view>
#include <vector>

#include "extract/formats.h"
#include "extract/media/raster.h"

namespace lupi {

/// Lists the pictures in a file: at least one, and more only for a stack. They refer to `bytes`.
/// If `least_side` is positive, a picture may come at a reduced size whose shorter side is at least that.
using PictureReader = std::vector<LazyRaster>(std::string_view bytes, int least_side);
using PictureFormat = ReadableFormat<PictureReader>;

/// The registry of this family of formats.
const std::vector<PictureFormat>& readable_pictures();

/// For any format that OpenCV decodes.
PictureReader read_with_opencv;

/// By the content alone, since pictures often have the wrong extension.
PictureReader* picture_reader_for(std::string_view bytes);

}  // namespace lupi
