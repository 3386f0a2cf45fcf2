#pragma once

#include <string>
#include <utility>
#include <vector>

namespace lupi {

/// Keeps OpenCV from starting threads of its own, and it and FFmpeg from printing. Call it once, before any
/// extraction.
void prepare_vision_libraries();

/// Names and versions.
std::vector<std::pair<std::string, std::string>> vision_library_versions();

}  // namespace lupi
