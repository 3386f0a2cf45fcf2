#pragma once

#include <string>
#include <utility>
#include <vector>

namespace lupi {

/// Keeps OpenCV from starting threads of its own, and it and FFmpeg from printing. These settings hold for the
/// whole process, so only a program's `main` should call it. Extraction works without it.
void prepare_vision_libraries();

/// Names and versions.
std::vector<std::pair<std::string, std::string>> vision_library_versions();

}  // namespace lupi
