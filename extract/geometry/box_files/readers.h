#pragma once

#include "extract/formats.h"
#include "extract/geometry/box_files/box_unions.h"

namespace lupi {

using BoxReader = void(const fs::path& path, BoxUnions& boxes);

bool is_voc(const FileHead& head);
void read_voc(const fs::path& path, BoxUnions& boxes);

bool is_cvat(const FileHead& head);
void read_cvat(const fs::path& path, BoxUnions& boxes);

bool is_coco_boxes(const FileHead& head);
void read_coco_boxes(const fs::path& path, BoxUnions& boxes);

bool is_labelme(const FileHead& head);
void read_labelme(const fs::path& path, BoxUnions& boxes);

bool is_box_table(const FileHead& head);
void read_box_table(const fs::path& path, BoxUnions& boxes);

bool is_yolo(const FileHead& head);
void read_yolo(const fs::path& path, BoxUnions& boxes);

}  // namespace lupi
