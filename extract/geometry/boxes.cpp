#include "extract/geometry/boxes.h"

#include "extract/geometry/box_files/readers.h"
#include "extract/registry.h"

namespace lupi {

/// The last format with an extension is the one that reads, or refuses, a file that no sniffer claims.
const std::vector<BoxFormat>& readable_box_formats() {
  static const std::vector<BoxFormat> all{
      LUPI_ENTRY(BoxFormat, cvat_format),      LUPI_ENTRY(BoxFormat, voc_format),
      LUPI_ENTRY(BoxFormat, labelme_format),   LUPI_ENTRY(BoxFormat, coco_boxes_format),
      LUPI_ENTRY(BoxFormat, box_table_format), LUPI_ENTRY(BoxFormat, yolo_format),
  };
  return all;
}

std::vector<Format> box_formats() { return without_readers(readable_box_formats()); }

std::vector<ImageBoxes> read_boxes(const fs::path& path) {
  FileHead head = FileHead::read(path);
  if (file_type_by_name(path.native()) == FileType::unknown) head.extension = ".csv";
  BoxReader* const read = reader_for(readable_box_formats(), head);
  if (read == nullptr) fail("{}: boxes are read from .xml, .txt, .json and .csv files", path.string());
  if (trim(head.bytes).empty() && head.extension != ".txt") fail("{} is empty", path.string());

  BoxUnions boxes;
  read(path, boxes);
  return boxes.list();
}

}  // namespace lupi
