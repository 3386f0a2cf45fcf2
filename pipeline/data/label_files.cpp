#include "pipeline/data/label_files.h"

#include "extract/geometry/boxes.h"
#include "pipeline/data/manifest.h"
#include "pipeline/data/paths.h"

namespace lupi {
namespace {

/// Collects labels for the items whose files are named.
class LabelCollector {
 public:
  explicit LabelCollector(const std::vector<Item>& items) : items_(items) {}

  void add(const fs::path& named, const std::string& label, const std::string& file) {
    if (finder_.empty()) index_items();
    const auto item = finder_.find(named);
    if (!item || label.empty()) return;
    if (found_.labels.empty()) found_ = {.labels = Strings(items_.size()), .first_file = file};

    std::string& own = found_.labels[*item];
    if (contains(split(own, ';'), label) || own == label) return;
    own = own.empty() ? label : own + ";" + label;
  }

  const FileLabels& found() const { return found_; }

 private:
  void index_items() {
    for (std::size_t i = 0; i < items_.size(); ++i) {
      for (const Input& input : items_[i].inputs) {
        if (!input.files.empty()) finder_.add(input.files[0], i);
      }
    }
  }

  const std::vector<Item>& items_;
  FilesByName finder_;
  FileLabels found_;
};

void collect_box_classes(TreeFiles& files, LabelCollector& collector) {
  for (const std::string& file : files.of({FileType::boxes, FileType::keypoints})) {
    for (const ImageBoxes& boxes : read_boxes(files.full(file)))
      collector.add(files.full(picture_named_by(file, boxes.image)), join(boxes.classes, ";"), file);
  }
}

}  // namespace

FileLabels labels_from_lists(const std::vector<Item>& items, const TreeFiles& files) {
  constexpr std::array kListNames{"metadata.csv", "metadata.jsonl", "_classes.csv", "labels.csv"};
  LabelCollector collector(items);
  for (const std::string& file : files.data_files()) {
    if (!contains(kListNames, stem_of(file)) || file_type(files.full(file)) != FileType::manifest) continue;
    const Manifest list(files.full(file));
    const Strings labels = list.labels();
    for (std::size_t row = 0; row < labels.size(); ++row)
      collector.add(files.full(file).parent_path() / list.path(row), labels[row], file);
  }
  return collector.found();
}

FileLabels labels_from_boxes(const std::vector<Item>& items, TreeFiles& files) {
  LabelCollector collector(items);
  collect_box_classes(files, collector);
  if (!collector.found().labels.empty()) return collector.found();

  if (const auto mirror = mirrored_folder(files.root(), picture_folder_names(), label_folder_names())) {
    std::vector<Skipped> ignored;
    TreeFiles beside(*mirror, ignored);
    collect_box_classes(beside, collector);
  }
  return collector.found();
}

Strings picture_folder_names() { return {"images", "JPEGImages"}; }
Strings label_folder_names() { return {"labels", "Annotations", "annotations"}; }

std::string picture_named_by(const std::string& box_file, const std::string& name) {
  return name.empty() ? box_file : (fs::path(box_file).parent_path() / forward_slashes(name)).string();
}

}  // namespace lupi
