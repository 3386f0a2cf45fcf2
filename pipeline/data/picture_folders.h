#pragma once

#include "pipeline/data/tree_files.h"

namespace lupi {

/// What the folders inside the class folders are: the frames of a clip, the views of an object, or albums of
/// separate images. If their names and sizes do not tell, the error names the flag.
Media media_of_picture_folders(TreeFiles& files, const SourceSpec& spec);

}  // namespace lupi
