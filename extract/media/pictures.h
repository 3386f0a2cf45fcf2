#pragma once

#include <functional>

#include "extract/input.h"
#include "extract/media/picture_options.h"

namespace lupi {

struct Picture;

/// Calls `visit` for an image or its region, for each page of a stack, for each sampled frame or flow image of a
/// video, or for each view of a mesh. Large photos may come reduced, to a shorter side of at least `least_side`.
void for_each_picture(const Input& input, const PictureOptions& options, int least_side,
                      const std::function<void(const Picture&)>& visit);

/// Writes an input's pictures into a folder as PNG files, and returns how many there are.
int write_pictures(const Input& input, const PictureOptions& options, const fs::path& folder);

/// A small JPEG of the input's first picture.
std::string thumbnail(const Input& input, int side);

}  // namespace lupi
