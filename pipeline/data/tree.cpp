// Makes items of the files in a folder, or of one media file.

#include <boost/regex.hpp>
#include <set>

#include "extract/geometry/skeleton.h"
#include "extract/unicode.h"
#include "pipeline/data/captions/caption_files.h"
#include "pipeline/data/folder_layout.h"
#include "pipeline/data/media_choice.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/readers.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

class TreeReader {
 public:
  TreeReader(Source& source, const ScanOptions& options)
      : source_(source), options_(options), files_(source.spec.path, source.skipped) {}

  void read() {
    const SourceSpec& spec = source_.spec;
    source_.media = spec.media ? *spec.media : choose_media(files_, spec, options_);
    switch (source_.media) {
      case Media::images:
      case Media::views:
      case Media::frames:
        add_pictures();
        break;
      case Media::videos:
        add_videos();
        break;
      case Media::meshes:
        add_files(files_.of(FileType::mesh));
        break;
      case Media::skeletons:
        add_skeletons();
        break;
      case Media::boxes:
        add_box_items(source_, files_);
        break;
      case Media::texts:
        add_caption_files(source_, files_);
        break;
      default:
        fail<UsageError>("{} is a folder, and a table is one file", files_.root().string());
    }
    list_unread_formats();
    place_items(source_, files_, options_);
  }

 private:
  void leave_out(const Strings& strays, std::string_view kind) {
    for (const std::string& file : strays) {
      source_.strays.emplace_back(
          files_.full(file), fmt::format("it is {} among {}; {} chooses the kind", kind, name_of(source_.media),
                                         source_.spec.media_flag()));
    }
  }

  /// Files that may be items in a format that lupi does not read, unless an item of that name is there anyway.
  void list_unread_formats() {
    std::set<std::string_view> ids;
    for (const std::string& file : files_.of(FileType::other)) {
      const std::string_view advice = advice_for(file);
      if (advice.empty()) continue;
      for (std::size_t i = ids.size(); i < source_.items.size(); ++i) ids.insert(source_.items[i].id);
      if (!ids.contains(id_of(file))) source_.strays.emplace_back(files_.full(file), std::string(advice));
    }
  }

  void add_files(const Strings& files) {
    source_.items.reserve(source_.items.size() + files.size());
    for (const std::string& file : files)
      source_.items.push_back({.id = id_of(file), .inputs = {make_input(source_.media, {files_.full(file)})}});
  }

  void add_folder(const std::string& id, const std::vector<fs::path>& files) {
    Item item{.id = id.empty() ? fs::weakly_canonical(files_.root()).filename().string() : id};
    if (source_.media == Media::views) {
      for (const fs::path& file : files) item.inputs.push_back(make_input(Media::views, {file}));
    } else {
      item.inputs.push_back(make_input(source_.media, files));
    }
    source_.items.push_back(std::move(item));
  }

  void add_videos() {
    add_files(files_.of(FileType::video));
    add_files(files_.unrecognised_media());
    Strings animated;
    Strings stills;
    for (const std::string& file : without_companions(files_).pictures) {
      Strings& kind = may_be_animated(file) ? animated : stills;
      kind.push_back(file);
    }
    add_files(animated);
    leave_out(stills, "a picture");
    leave_out(files_.of(FileType::mesh), "a mesh");
  }

  void add_pictures() {
    Strings files = files_.of(FileType::image);
    std::ranges::move(files_.unrecognised_media(), std::back_inserter(files));
    leave_out(without_companions(files_).videos, "a video");
    leave_out(files_.of(FileType::mesh), "a mesh");
    if (const Strings& derived = files_.derived_pictures(); !derived.empty()) {
      source_.notes.push_back(fmt::format("left out, being masks or flow of other pictures: {}, such as {}",
                                          counted(derived.size(), "file"), derived[0]));
    }

    if (source_.media == Media::images) {
      add_files(files);
    } else {
      add_picture_folders(files);
    }
  }

  /// A picture that lies directly in a class folder stands alone, unless no folder lies deeper.
  void add_picture_folders(const Strings& files) {
    const FolderLayout layout(files);
    const auto is_nested = [&](const std::string& file) { return !layout.place_of(file).inner_folder.empty(); };
    const bool any_nested = std::ranges::any_of(files, is_nested);
    std::set<std::string> known_classes;
    for (const std::string& name : options_.known_classes) known_classes.insert(name_key(case_folded(name)));

    std::map<std::string, std::vector<fs::path>> folders;
    for (const std::string& file : files) {
      const std::string_view parent = parent_of(file);
      const bool in_class_folder = any_nested || known_classes.contains(name_key(case_folded(stem_of(parent))));
      const bool alone = !is_nested(file) && (in_class_folder || (parent.empty() && source_.media == Media::views));
      folders[alone ? id_of(file) : std::string(parent)].push_back(files_.full(file));
    }
    for (const auto& [id, members] : folders) add_folder(id, members);
  }

  void add_skeletons() {
    Strings files = files_.of({FileType::skeleton, FileType::table});
    const bool said_so = source_.spec.media.has_value();
    if (said_so && files.empty() && files_.of({FileType::pose_frame, FileType::keypoints}).empty())
      files = files_.data_files();
    // Above class folders, a table is a description of the data set.
    if (std::ranges::any_of(files, [](const std::string& file) { return !parent_of(file).empty(); })) {
      std::erase_if(files, [&](const std::string& file) {
        return parent_of(file).empty() && contains(files_.of(FileType::table), file);
      });
    }
    add_files(files);
    add_openpose_clips();
    for (const std::string& file : files_.of(FileType::keypoints)) add_stills(file);
  }

  void add_openpose_clips() {
    // OpenPose numbers the frames of a clip, and not the stills.
    static const boost::regex numbered(R"((.*?)_?\d{12}_keypoints)");
    std::map<std::string, std::vector<fs::path>> clips;
    for (const std::string& file : files_.of(FileType::pose_frame)) {
      std::string id = id_of(file);
      if (boost::smatch match; boost::regex_match(id, match, numbered)) id = match.str(1);
      if (id.ends_with("_keypoints")) id.resize(id.rfind('_'));
      clips[id].push_back(files_.full(file));
    }

    std::map<std::string_view, int> clips_in;
    for (const auto& [id, frames] : clips) ++clips_in[parent_of(id)];
    for (const auto& [id, frames] : clips) {
      const bool own_folder =
          clips_in[parent_of(id)] == 1 && (id.ends_with('/') || std::ranges::count(id, '/') > 1);
      add_folder(own_folder ? std::string(parent_of(id)) : id, frames);
    }
  }

  void add_stills(const std::string& file) {
    const std::string problem = problem_of([&] {
      for (auto& [image, poses] : read_coco_keypoints(files_.full(file))) {
        source_.items.push_back({.id = id_of((fs::path(file).parent_path() / image).string()),
                                 .inputs = {{.kind = InputKind::skeleton, .poses = std::move(poses)}}});
      }
    });
    if (!problem.empty()) source_.skipped.emplace_back(files_.full(file), problem);
  }

  Source& source_;
  const ScanOptions& options_;
  TreeFiles files_;
};

}  // namespace

void read_tree(Source& source, const ScanOptions& options) { TreeReader(source, options).read(); }

}  // namespace lupi
