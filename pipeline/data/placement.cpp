// Gives the items of a tree their classes, parts and folders.

#include <set>

#include "pipeline/data/folder_layout.h"
#include "pipeline/data/label_files.h"
#include "pipeline/data/names.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/readers.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

constexpr std::string_view kFoldersAsClasses = "--label '^([^/]+)/' takes the top folders as the classes";

/// Items in one folder below their class's stay on one side of a split, unless it is the class's only one.
void tie_inner_folders(Source& source, const FolderLayout& layout) {
  std::map<std::string_view, std::set<std::string_view>> folders_of;
  for (const Item& item : source.items) {
    const Place& place = layout.place_of(item.id);
    if (!place.inner_folder.empty() && !place.label.empty()) folders_of[place.label].insert(place.inner_folder);
  }
  for (Item& item : source.items) {
    const Place& place = layout.place_of(item.id);
    if (!place.inner_folder.empty() && folders_of[place.label].size() > 1) item.folder = parent_of(item.id);
  }
}

void leave_out_beside_split(Source& source, const FolderLayout& layout) {
  std::set<std::string> folders;
  const std::size_t count = std::erase_if(source.items, [&](const Item& item) {
    const bool beside = layout.place_of(item.id).beside_split;
    if (beside) folders.emplace(parent_of(item.id));
    return beside;
  });
  if (count == 0) return;
  source.notes.push_back(
      fmt::format("left out, being neither a class nor a part of a split: {} in {}; those in a folder named "
                  "unlabelled are used",
                  counted(count, "item"), some_of({folders.begin(), folders.end()})));
}

bool labels_are_top_folders(const Strings& ids, const std::string& label_regex) {
  if (label_regex.empty()) return false;
  const Capture capture(label_regex, "--label");
  return std::ranges::all_of(
      ids, [&](const std::string& id) { return parent_of(id).empty() || id.starts_with(capture(id) + '/'); });
}

/// Labels in a list may repeat the class folders under other names, but may not cut across them.
void check_against_folders(const Source& source, const FileLabels& listed) {
  std::map<std::string_view, std::string_view> folder_of;
  std::map<std::string_view, std::string_view> label_of;
  for (std::size_t i = 0; i < listed.labels.size(); ++i) {
    const std::string& folder = source.items[i].label;
    const std::string& label = listed.labels[i];
    if (folder.empty() || label.empty()) continue;
    const bool same_folder = folder_of.try_emplace(label, folder).first->second == folder;
    const bool same_label = label_of.try_emplace(folder, label).first->second == label;
    if (same_folder && same_label) continue;
    fail(
        "the folders of {} and its {} give different classes, as for {}; give that file as the source to use its "
        "labels, or {}",
        source.spec.path.string(), listed.first_file, source.items[i].id, kFoldersAsClasses);
  }
}

/// `own_labels` are the classes that the items' own files name, as boxes do.
void label_from_files(Source& source, TreeFiles& files, const Strings& own_labels, const ScanOptions& options) {
  std::set<std::string_view> folder_classes;
  for (const Item& item : source.items) folder_classes.insert(item.label);
  folder_classes.erase("");

  FileLabels found = labels_from_lists(source.items, files);
  // One class folder is not enough to learn from, but is enough for an unpaired source.
  if (folder_classes.size() > (source.spec.role == SourceSpec::Role::main ? 1 : 0)) {
    check_against_folders(source, found);
    return;
  }
  if (found.labels.empty() && source.media == Media::boxes) found.labels = own_labels;
  if (found.labels.empty() && source.media == Media::images) {
    source.obstacle = problem_of([&] { found = labels_from_boxes(source.items, files); });
  }
  if (std::ranges::all_of(found.labels, &std::string::empty)) return;

  source.exact_labels = false;
  for (std::size_t i = 0; i < found.labels.size(); ++i) {
    Item& item = source.items[i];
    if (std::ranges::any_of(split(item.id, '/'), is_unlabelled_name)) continue;
    item.label = found.labels[i];
    if (contains(item.label, ';') && source.obstacle.empty() && !options.classes_named) {
      source.obstacle = fmt::format(
          "{} has several classes ({}), and lupi learns one class for each item; list the classes in --classes to "
          "leave such items out",
          item.id, item.label);
    }
  }
  if (!found.first_file.empty())
    source.notes.push_back(fmt::format("classes are from label files, such as {}", found.first_file));
}

/// Says why a tree has no labels, or gives an unpaired collection of single files theirs.
void settle_missing_labels(Source& source, TreeFiles& files, const FolderLayout& layout) {
  const auto is_labelled = [](const Item& item) { return !item.label.empty(); };
  if (!source.obstacle.empty() || std::ranges::any_of(source.items, is_labelled)) return;

  const bool flat = std::ranges::all_of(source.items, [](const Item& item) { return parent_of(item.id).empty(); });
  if (flat && source.spec.role == SourceSpec::Role::unpaired) {
    for (Item& item : source.items) item.label = item.id;
  } else if (const Strings& lists = files.of(FileType::manifest); !lists.empty()) {
    source.obstacle =
        fmt::format("it has no class folders; if {} lists the labels, give that file as the source", lists[0]);
  } else if (!layout.split_folders().empty()) {
    source.obstacle = fmt::format(
        "its folders {} look like a split, and nothing gives their items a class; put class folders inside them, "
        "or "
        "give --label REGEX. If they are classes, {}",
        join(layout.split_folders()), kFoldersAsClasses);
  }
}

}  // namespace

void place_items(Source& source, TreeFiles& files, const ScanOptions& options) {
  Strings ids;
  for (const Item& item : source.items) ids.push_back(item.id);
  const FolderLayout layout(ids);
  // Twins and items to predict need no labels. With --label, the user may say that the top folders are classes.
  const bool learned_from = source.spec.role != SourceSpec::Role::paired && !options.trained_on;
  const bool trusts_layout = learned_from && !labels_are_top_folders(ids, options.label);
  if (trusts_layout) leave_out_beside_split(source, layout);
  tie_inner_folders(source, layout);

  source.exact_labels = true;
  Strings own_labels;
  for (Item& item : source.items) {
    own_labels.push_back(item.label);
    item.label = layout.place_of(item.id).label;
    item.part = layout.place_of(item.id).part;
  }
  if (!learned_from || !options.label.empty()) return;

  label_from_files(source, files, own_labels, options);
  settle_missing_labels(source, files, layout);
  if (source.obstacle.empty() && !layout.doubt().empty())
    source.obstacle = fmt::format("{}. If they are classes, {}", layout.doubt(), kFoldersAsClasses);
}

}  // namespace lupi
