#pragma once

#include <string>
#include <vector>

#include "core/text.h"
#include "extract/input.h"

namespace lupi {

/// The union of the boxes on one image.
struct ImageBoxes {
  std::string image;  ///< As the file names it; empty if the file is about one image and is named after it.
  Region region;
  Strings classes{};  ///< The distinct class names of the boxes, sorted; empty if the file gives none.
};

/// From Pascal VOC or CVAT (.xml), YOLO (.txt), COCO or LabelMe (.json), or CSV. Boxes without area, and images
/// without boxes, are left out.
std::vector<ImageBoxes> read_boxes(const fs::path& path);

}  // namespace lupi
