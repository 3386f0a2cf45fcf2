#include "extract/media/picture_options.h"

#include "extract/recipe.h"

namespace lupi {

void PictureOptions::declare(OptionTable& table) {
  table.integer(frames, "frames", {.least = 1, .most = 256}, "For a video: how many frames to sample, evenly");
  table.choice(input, "input", {"rgb", "flow"}, "For a video: the frames, or images of their optical flow");
  table.choice(up, "up", {"auto", "x", "y", "z", "-x", "-y", "-z"},
               "For a mesh: the axis that points up; auto is z for OFF and STL, y for the rest");
  range.declare(table);
  declare_pooling(table, pool);
}

PictureOptions picture_options(const RecipePart& part) { return parse_options<PictureOptions>(part.options); }

Strings options_without_effect(InputKind kind) {
  Strings names{"pool"};  // Views and frames are pooled after they have been extracted.
  if (kind != InputKind::video) names.insert(names.end(), {"frames", "input"});
  if (kind != InputKind::mesh) names.emplace_back("up");
  if (kind == InputKind::mesh || kind == InputKind::text) names.emplace_back("range");
  return names;
}

}  // namespace lupi
