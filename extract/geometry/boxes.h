#pragma once

#include <string>
#include <vector>

#include "extract/input.h"

namespace lupi {

/// The union of the boxes on one image.
struct ImageBoxes {
  std::string image;  ///< As the file names it; empty if the file is about one image and is named after it.
  Region region;
};

/// From Pascal VOC (.xml), YOLO (.txt), COCO (.json) or CSV. Images without boxes are left out.
std::vector<ImageBoxes> read_boxes(const fs::path& path);

}  // namespace lupi
