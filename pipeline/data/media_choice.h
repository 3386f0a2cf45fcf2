#pragma once

#include "pipeline/data/tree_files.h"

namespace lupi {

/// What a tree holds, where the user has not said. If it could be two things, the error names the flag.
Media choose_media(TreeFiles& files, const SourceSpec& spec, const ScanOptions& options);

/// The pictures or the videos of a tree, without those that only accompany a file of the other kind: a Live Photo's
/// clip, or a clip's thumbnail.
struct PicturesAndVideos {
  Strings pictures;
  Strings videos;
};

PicturesAndVideos without_companions(TreeFiles& files);

/// Whether a picture's format can hold a clip.
bool may_be_animated(const std::string& file);

}  // namespace lupi
