#pragma once

#include "core/option_table.h"
#include "extract/input.h"
#include "extract/media/value_range.h"
#include "extract/pooling.h"

namespace lupi {

struct RecipePart;

/// What is taken from a video as its pictures.
enum class VideoInput { rgb, flow };

/// The options of every recipe that works on pictures: how an image, a video or a mesh becomes some.
struct PictureOptions {
  int frames = 5;
  VideoInput input = VideoInput::rgb;
  std::string up = "auto";  ///< An axis such as z or -y.
  RangeRule range{};
  Pooling pool = Pooling::automatic;

  void declare(OptionTable& table);
};

/// A recipe that reads whole clips lacks some of these options, and gets their defaults.
/// Throws a UsageError if the range is malformed.
PictureOptions picture_options(const RecipePart& part);

/// The names of those options above that do not change what is extracted from this kind of input.
Strings options_without_effect(InputKind kind);

}  // namespace lupi
