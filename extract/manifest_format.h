#pragma once

#include <array>

#include "extract/formats.h"

namespace lupi {

/// The usual names of a manifest's column of paths, the surest first.
inline constexpr std::array<std::string_view, 20> kPathColumns{
    "path",  "file_path",  "image_path", "img_path", "video_path", "file_name", "filename",
    "fname", "file",       "image_name", "img_name", "video_name", "image",     "img",
    "video", "image_file", "file_paths", "paths",    "filenames",  "image_id"};

/// A delimited file with a column of paths. Its reader is in pipeline/sources, since it lists items of any kind.
Format manifest_format();

}  // namespace lupi
