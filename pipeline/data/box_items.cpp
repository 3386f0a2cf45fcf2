// Sources whose items are the boxes on pictures.

#include "extract/geometry/boxes.h"
#include "pipeline/data/label_files.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/readers.h"
#include "pipeline/data/tree_files.h"

namespace lupi {
namespace {

/// The pictures among the box files; else those of the folder that mirrors theirs, or lies beside it.
std::vector<fs::path> pictures_for_boxes(TreeFiles& files, const SourceSpec& spec) {
  std::vector<fs::path> pictures;
  for (const std::string& file : files.of(FileType::image)) pictures.push_back(files.full(file));
  if (spec.role == SourceSpec::Role::paired) return pictures;

  const fs::path& root = files.root();
  for (const fs::path& folder :
       {mirrored_folder(root, label_folder_names(), picture_folder_names()).value_or(""), root / "../images",
        root / "../JPEGImages", root == spec.path ? fs::path() : root}) {
    if (!pictures.empty() || !fs::is_directory(folder)) continue;
    std::vector<Skipped> ignored;
    TreeFiles beside(folder.lexically_normal(), ignored);
    for (const std::string& file : beside.of(FileType::image)) pictures.push_back(beside.full(file));
  }
  return pictures;
}

}  // namespace

void add_box_items(Source& source, TreeFiles& files) {
  Strings box_files = files.of({FileType::boxes, FileType::keypoints});
  if (box_files.empty()) box_files = files.data_files();  // The user has said that they are boxes.
  const std::vector<fs::path> pictures = pictures_for_boxes(files, source.spec);
  FilesByName finder;
  for (std::size_t i = 0; i < pictures.size(); ++i) finder.add(pictures[i], i);

  const auto add_items_of = [&](const std::string& file) {
    for (const ImageBoxes& boxes : read_boxes(files.full(file))) {
      const std::string named = picture_named_by(file, boxes.image);
      const auto picture = finder.find(files.full(named));
      // A twin gets its picture from its main item.
      if (!picture && source.spec.role != SourceSpec::Role::paired) {
        source.skipped.emplace_back(files.full(file),
                                    fmt::format("no image named {} beside it", stem_of(id_of(named))));
        continue;
      }

      Input input{.region = boxes.region};
      if (picture) input.files = {pictures[*picture]};
      source.items.push_back({.id = id_of(named), .label = join(boxes.classes, ";"), .inputs = {input}});
    }
  };

  for (const std::string& file : box_files) {
    const std::string problem = problem_of([&] { add_items_of(file); });
    if (!problem.empty() && box_files.size() == 1) throw Error(problem);
    if (!problem.empty()) source.skipped.emplace_back(files.full(file), problem);
  }
}

}  // namespace lupi
