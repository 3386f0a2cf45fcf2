#pragma once

#include <functional>

#include "core/options.h"
#include "extract/input.h"

namespace lupi {

struct Picture;

Option pooling_option();

/// The options of every recipe that works on pictures: how a video or a mesh becomes some.
OptionList picture_options();

/// Those of the above that do not change what is extracted from this kind of input.
OptionList options_without_effect(InputKind kind);

/// Calls `visit` for an image or its region, for each page of a stack, for each sampled frame or flow image of a
/// video, or for each view of a mesh. Large photos may come reduced, to a shorter side of at least `least_side`.
void for_each_picture(const Input& input, const Options& options, int least_side,
                      const std::function<void(const Picture&)>& visit);

/// Writes an input's pictures into a folder as PNG files, and returns how many there are.
int write_pictures(const Input& input, const Options& options, const fs::path& folder);

/// A small JPEG of the input's first picture.
std::string thumbnail(const Input& input, int side);

}  // namespace lupi
