// Sources that are folders, or one media file.

#include <boost/regex.hpp>
#include <set>

#include "extract/geometry/skeleton.h"
#include "pipeline/console.h"
#include "pipeline/sources/parts.h"
#include "pipeline/sources/readers.h"

namespace lupi {
namespace {

std::string_view first_folder(std::string_view path) {
  return path.substr(0, path.find('/') == std::string_view::npos ? 0 : path.find('/'));
}
std::string_view parent_of(std::string_view path) {
  return path.substr(0, path.rfind('/') == std::string_view::npos ? 0 : path.rfind('/'));
}

/// Where a path lies in the tree.
struct Place {
  Part part = Part::none;
  std::string_view label;
  bool nested = false;  ///< In a folder below its class's.
};

/// Whether the top folders are train, val and test above the classes, and not classes themselves.
bool has_parts(const Strings& files) {
  bool deep = false;
  for (const std::string& file : files) {
    const std::string_view top = first_folder(file);
    if (!top.empty() && part_named(top) == Part::none && !is_unlabelled_name(top)) return false;
    deep = deep || (part_named(top) != Part::none && std::ranges::count(file, '/') > 1);
  }
  return deep;
}

Place place_of(std::string_view path, bool parts) {
  Place place;
  if (parts) place.part = part_named(first_folder(path));
  if (place.part != Part::none) path.remove_prefix(path.find('/') + 1);
  place.label = first_folder(path);
  place.nested = parent_of(path).size() > place.label.size();
  for (std::string_view folder = parent_of(path); !folder.empty(); folder = parent_of(folder)) {
    if (!is_unlabelled_name(stem_of(folder))) continue;
    place.label = {};
    place.nested = parent_of(path).size() > folder.size();
  }
  return place;
}

class TreeReader {
 public:
  TreeReader(Source& source, const ScanOptions& options)
      : source_(source), options_(options), root_(source.spec.path) {
    if (!fs::is_directory(root_)) root_ = root_.parent_path();
    for (std::string& file :
         root_ == source.spec.path ? walk(root_, source.skipped) : Strings{source.spec.path.filename()}) {
      by_type_[type_of(file)].push_back(std::move(file));
    }
  }

  void read() {
    source_.media = source_.spec.media.empty() ? detect_media() : media_named(source_.spec.media);
    switch (source_.media) {
      case Media::images:
      case Media::views:
      case Media::frames:
        add_pictures();
        break;
      case Media::videos:
        add_files(with_unknown(FileType::video));
        break;
      case Media::meshes:
        add_files(by_type_[FileType::mesh]);
        break;
      case Media::skeletons:
        add_skeletons();
        break;
      case Media::boxes:
        add_box_items(source_, root_, joined(FileType::boxes, FileType::keypoints), by_type_[FileType::image]);
        break;
      default:
        fail<UsageError>("{} is a folder, and a table is one file", root_.string());
    }
    place_items();
  }

 private:
  /// Text files of one extension are taken to be alike, so only the first that says anything is opened.
  FileType type_of(const std::string& file) {
    const FileType named = file_type_by_name(file);
    if (named != FileType::table) return named;
    const std::string kind =
        fmt::format("{} {}", extension_of(file), file.find('/') == std::string::npos ? "" : "nested");
    if (const auto known = sniffed_.find(kind); known != sniffed_.end()) return known->second;
    FileType type = FileType::table;
    const bool telling =
        problem_of([&] { type = file_type(root_ / file); }).empty() && fs::file_size(root_ / file) > 0;
    if (!telling) return FileType::table;
    if (type == FileType::boxes || type == FileType::skeleton || type == FileType::pose_frame)
      sniffed_[kind] = type;
    return type;
  }

  Strings joined(FileType first, FileType second) {
    Strings files = by_type_[first];
    files.insert(files.end(), by_type_[second].begin(), by_type_[second].end());
    return files;
  }

  /// Files without a known extension may be media all the same: decoders go by content.
  Strings with_unknown(FileType type) {
    const bool alone = by_type_[type].empty();
    std::erase_if(by_type_[FileType::unknown], [&](const std::string& file) {
      return !alone && file.find('/') == std::string::npos && by_type_[type][0].find('/') != std::string::npos;
    });
    const Strings& strays = by_type_[type == FileType::image ? FileType::video : FileType::image];
    if (!strays.empty())
      source_.notes.push_back(
          fmt::format("{} of another kind left out, such as {}", counted(strays.size(), "file"), strays[0]));
    return joined(type, FileType::unknown);
  }

  Media detect_media() {
    const auto count = [&](FileType type) { return by_type_[type].size(); };
    const std::size_t skeletons =
        count(FileType::skeleton) + count(FileType::pose_frame) + count(FileType::keypoints);
    const std::size_t pictures = count(FileType::image) + count(FileType::video);
    const Recipe recipe = source_.spec.features.empty() ? Recipe() : parse_recipe(source_.spec.features);
    const auto asks_for = [&](InputKind kind) {
      return std::ranges::any_of(
          recipe, [&](const RecipePart& part) { return part.reads(kind) && !part.reads(InputKind::image); });
    };
    if (count(FileType::mesh) > 0) return Media::meshes;
    if (asks_for(InputKind::skeleton) && skeletons + count(FileType::table) > 0) return Media::skeletons;
    if (count(FileType::boxes) > skeletons && (pictures == 0 || options_.boxes_if_present)) return Media::boxes;
    if (pictures == 0 && skeletons + count(FileType::table) > 0) return Media::skeletons;
    if (count(FileType::video) >= count(FileType::image) && count(FileType::video) > 0) return Media::videos;
    return asks_for(InputKind::video) ? Media::frames : picture_media(by_type_[FileType::image]);
  }

  Media picture_media(const Strings& files) const {
    if (options_.trained_on)
      return options_.trained_on == Media::views || options_.trained_on == Media::frames ? *options_.trained_on
                                                                                         : Media::images;
    static const boost::regex frame_name(R"((.*frame.*\d|(img_?|image_?)?\d{4,})\.\w+)", boost::regex::icase);
    const bool parts = has_parts(files);
    std::set<std::string_view> classes;
    std::set<std::string_view> folders;
    std::ptrdiff_t nested = 0;
    std::ptrdiff_t numbered = 0;
    for (const std::string& file : files) {
      const Place place = place_of(file, parts);
      if (place.label.empty()) continue;
      nested += place.nested ? 1 : -1;
      if (!place.nested) continue;
      classes.insert(parent_of(parent_of(file)));
      folders.insert(parent_of(file));
      numbered += boost::regex_match(std::string(stem_of(file)), frame_name) ? 1 : -1;
    }
    // One folder in every class, such as images/, groups nothing; but an unpaired class may be a single object.
    if (nested <= 0 || (folders.size() == classes.size() && source_.spec.role == SourceSpec::Role::main))
      return Media::images;
    return numbered > 0 ? Media::frames : Media::views;
  }

  fs::path full(std::string_view file) const {
    return root_.native() + (root_.native().ends_with('/') ? "" : "/") + std::string(file);
  }

  void add_files(const Strings& files) {
    source_.items.reserve(source_.items.size() + files.size());
    for (const std::string& file : files) {
      source_.items.emplace_back(id_of(file)).inputs.push_back(make_input(source_.media, {full(file)}));
    }
  }

  void add_folder(const std::string& id, std::vector<fs::path> files) {
    Item& item = source_.items.emplace_back(id.empty() ? fs::weakly_canonical(root_).filename().string() : id);
    if (source_.media != Media::views) item.inputs.push_back(make_input(source_.media, files));
    for (std::size_t i = 0; source_.media == Media::views && i < files.size(); ++i)
      item.inputs.push_back(make_input(Media::views, {files[i]}));
  }

  void add_pictures() {
    const Strings files = with_unknown(FileType::image);
    if (source_.media == Media::images) {
      add_files(files);
      return;
    }
    // A picture that lies directly in a class folder stands alone, unless no folder lies deeper.
    const bool parts = has_parts(files);
    const bool any_nested =
        std::ranges::any_of(files, [&](const std::string& file) { return place_of(file, parts).nested; });
    std::map<std::string, std::vector<fs::path>> folders;
    for (const std::string& file : files) {
      const std::string_view parent = parent_of(file);
      const bool class_folder = std::ranges::count(options_.known_classes, name_key(stem_of(parent)), name_key) > 0;
      const bool alone = !place_of(file, parts).nested &&
                         (any_nested || class_folder || (parent.empty() && source_.media == Media::views));
      folders[alone ? id_of(file) : std::string(parent)].push_back(full(file));
    }
    for (auto& [id, members] : folders) add_folder(id, std::move(members));
  }

  void add_skeletons() {
    Strings files = joined(FileType::skeleton, FileType::table);
    if (std::ranges::any_of(files, [](const std::string& file) { return file.find('/') != std::string::npos; })) {
      std::erase_if(files, [&](const std::string& file) {
        return file.find('/') == std::string::npos && contains(by_type_[FileType::table], file);
      });
    }
    add_files(files);
    // OpenPose numbers the frames of a clip, and not the stills.
    static const boost::regex numbered(R"((.*?)_?\d{12}_keypoints)");
    std::map<std::string, std::vector<fs::path>> clips;
    for (const std::string& file : by_type_[FileType::pose_frame]) {
      std::string id = id_of(file);
      if (boost::smatch match; boost::regex_match(id, match, numbered)) id = match.str(1);
      if (id.ends_with("_keypoints")) id.resize(id.rfind('_'));
      clips[id].push_back(full(file));
    }
    std::map<std::string_view, int> clips_in;
    for (const auto& [id, frames] : clips) ++clips_in[parent_of(id)];
    for (const auto& [id, frames] : clips) {
      const bool own_folder =
          clips_in[parent_of(id)] == 1 && (id.ends_with('/') || std::ranges::count(id, '/') > 1);
      add_folder(own_folder ? std::string(parent_of(id)) : id, frames);
    }
    for (const std::string& file : by_type_[FileType::keypoints]) add_stills(file);
  }

  void add_stills(const std::string& file) {
    const std::string problem = problem_of([&] {
      for (auto& [image, poses] : read_coco_keypoints(full(file))) {
        source_.items.emplace_back(id_of((fs::path(file).parent_path() / image).string()))
            .inputs.push_back({.kind = InputKind::skeleton, .poses = std::move(poses)});
      }
    });
    if (!problem.empty()) source_.skipped.emplace_back(full(file), problem);
  }

  /// Takes each item's class, part and folder from its id.
  void place_items() {
    Strings ids(source_.items.size());
    std::ranges::transform(source_.items, ids.begin(), &Item::id);
    const bool parts = has_parts(ids);
    const bool flat =
        std::ranges::none_of(ids, [](const std::string& id) { return id.find('/') != std::string::npos; });
    Part tested = Part::none;
    std::map<std::string_view, std::set<std::string_view>> folders_of;
    for (const std::string& id : ids) {
      const Place place = place_of(id, parts);
      if (!place.label.empty() && place.part > Part::train) tested = std::max(tested, place.part);
      if (place.nested && !place.label.empty()) folders_of[place.label].insert(parent_of(id));
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
      Item& item = source_.items[i];
      const Place place = place_of(ids[i], parts);
      item.label = flat && source_.spec.role == SourceSpec::Role::unpaired ? std::string_view(ids[i]) : place.label;
      item.test = place.part == Part::test || (place.part == Part::validation && tested == Part::validation);
      if (place.nested && !place.label.empty() && folders_of[place.label].size() > (parts ? 3 : 1))
        item.folder = parent_of(ids[i]);
    }
    if (tested != Part::none)
      source_.notes.push_back(fmt::format("the given split is used, with the {} folder for testing",
                                          tested == Part::test ? "test" : "validation"));
  }

  Source& source_;
  const ScanOptions& options_;
  fs::path root_;
  std::map<FileType, Strings> by_type_;
  std::map<std::string, FileType> sniffed_;
};

}  // namespace

void read_tree(Source& source, const ScanOptions& options) { TreeReader(source, options).read(); }

}  // namespace lupi
