#include "extract/geometry/boxes.h"

#include "extract/geometry/box_files/readers.h"

namespace lupi {
namespace {

/// The last format with an extension is the one that reads, or refuses, a file that no sniffer claims.
const std::vector<ReadableFormat<BoxReader>>& readable_box_formats() {
  static const std::vector<ReadableFormat<BoxReader>> all{
      {{"CVAT", FileType::boxes, ".xml", is_cvat}, read_cvat},
      {{"Pascal VOC", FileType::boxes, ".xml", is_voc}, read_voc},
      {{"LabelMe", FileType::boxes, ".json", is_labelme}, read_labelme},
      {{"COCO boxes", FileType::boxes, ".json", is_coco_boxes}, read_coco_boxes},
      {{"table of boxes", FileType::boxes, ".csv .tsv .txt", is_box_table}, read_box_table},
      {{"YOLO", FileType::boxes, ".txt", is_yolo}, read_yolo}};
  return all;
}

}  // namespace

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
