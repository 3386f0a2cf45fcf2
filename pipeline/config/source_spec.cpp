#include "pipeline/config/source_spec.h"

namespace lupi {

const Strings& media_names() {
  static const Strings names{"images",    "views", "frames",     "videos", "meshes",
                             "skeletons", "boxes", "attributes", "table",  "texts"};
  return names;
}

Media media_named(std::string_view name) {
  const auto found = std::ranges::find(media_names(), name);
  if (found == media_names().end()) fail_unknown("kind of media", name, media_names());
  return static_cast<Media>(found - media_names().begin());
}

InputKind input_kind(Media media) {
  switch (media) {
    case Media::frames:
    case Media::videos:
      return InputKind::video;
    case Media::meshes:
      return InputKind::mesh;
    case Media::skeletons:
      return InputKind::skeleton;
    case Media::attributes:
    case Media::table:
      return InputKind::table;
    case Media::texts:
      return InputKind::text;
    default:
      return InputKind::image;
  }
}

}  // namespace lupi
