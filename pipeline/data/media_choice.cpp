#include "pipeline/data/media_choice.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "pipeline/data/captions/caption_files.h"
#include "pipeline/data/folder_layout.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/picture_folders.h"
#include "pipeline/data/readers.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// One kind of file is a stray where the other outnumbers it this many times.
constexpr std::size_t kStrayRatio = 4;

/// A mesh may come with this many previews, or maps that it does not name.
constexpr std::size_t kSparePicturesPerMesh = 2;

/// A folder with this many items looks like a class.
constexpr std::size_t kSmallestClass = 3;

[[noreturn]] void ask_for_media(const SourceSpec& spec, const std::string& cause, Media first, Media second) {
  fail("{} {}; say which to read with {} {} or {}", spec.path.string(), cause, spec.media_flag(), name_of(first),
       name_of(second));
}

std::map<std::string, std::size_t> files_by_class(const Strings& files, const FolderLayout& layout) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& file : files) ++counts[layout.place_of(file).label];
  counts.erase("");
  return counts;
}

bool recipe_asks_for(const SourceSpec& spec, InputKind kind) {
  return std::ranges::any_of(
      spec.features, [&](const RecipePart& part) { return part.reads(kind) && !part.reads(InputKind::image); });
}

/// Whether the meshes are the items, and any pictures their textures; or they are strays among pictures or videos.
bool holds_meshes(TreeFiles& files, const SourceSpec& spec, const ScanOptions& options) {
  const Strings& meshes = files.of(FileType::mesh);
  Strings others = files.of({FileType::image, FileType::video});
  if (meshes.empty()) return false;
  if (others.size() <= kSparePicturesPerMesh * meshes.size()) return true;

  std::unordered_set<std::string> companions;
  for (const std::string& mesh : meshes) {
    for (const fs::path& file : make_input(Media::meshes, {files.full(mesh)}).files)
      companions.insert(file.lexically_normal());
  }
  const auto is_texture = [&](const std::string& file) {
    return companions.contains(files.full(file).lexically_normal());
  };
  const std::size_t textures = std::erase_if(others, is_texture);
  if (others.size() <= kSparePicturesPerMesh * meshes.size()) return true;

  // Meshes that are in at most half of the classes are strays.
  const FolderLayout layout(files.of({FileType::image, FileType::video, FileType::mesh}));
  const std::size_t classes = files_by_class(others, layout).size();
  if (classes > 1 && 2 * files_by_class(meshes, layout).size() <= classes) return false;
  if (textures > 0) return true;
  if (options.trained_on) return options.trained_on == Media::meshes;
  const bool videos = files.of(FileType::video).size() > files.of(FileType::image).size();
  ask_for_media(
      spec,
      fmt::format("holds {} beside {}", counted(meshes.size(), "model"), counted(others.size(), "other file")),
      Media::meshes, videos ? Media::videos : Media::images);
}

bool holds_videos(TreeFiles& files, const SourceSpec& spec, const ScanOptions& options) {
  const auto [pictures, videos] = without_companions(files);
  const bool needs_motion = recipe_asks_for(spec, InputKind::video);
  const bool expects_videos = needs_motion || options.trained_on == Media::videos;
  if (expects_videos && 2 * std::ranges::count_if(pictures, may_be_animated) > std::ssize(pictures)) return true;
  if (videos.empty() || pictures.empty()) return !videos.empty();
  if (videos.size() >= pictures.size() && std::ranges::all_of(pictures, may_be_animated)) return true;
  if (options.trained_on) return expects_videos;

  const bool mostly_videos = videos.size() > pictures.size();
  const Strings& most = mostly_videos ? videos : pictures;
  const Strings& fewest = mostly_videos ? pictures : videos;
  const Media still = needs_motion ? Media::frames : Media::images;
  if (most.size() < kStrayRatio * fewest.size()) {
    if (needs_motion) return true;
    ask_for_media(
        spec, fmt::format("holds {} and {}", counted(pictures.size(), "picture"), counted(videos.size(), "video")),
        still, Media::videos);
  }

  // The rarer kind are no strays if a whole class would be lost with them.
  const FolderLayout layout(files.of({FileType::image, FileType::video}));
  const auto kept = files_by_class(most, layout);
  for (const auto& [label, count] : files_by_class(fewest, layout)) {
    if (count < kSmallestClass || kept.contains(label)) continue;
    ask_for_media(spec,
                  fmt::format("holds pictures and videos, and its folder {} only {}", label,
                              mostly_videos ? "pictures" : "videos"),
                  still, Media::videos);
  }
  return mostly_videos;
}

/// Skeletons or boxes, if the tree is a source of those.
std::optional<Media> annotation_media(TreeFiles& files, const SourceSpec& spec, const ScanOptions& options) {
  const bool has_media = !files.of(FileType::image).empty() || !files.of(FileType::video).empty();
  const bool needs_joints = recipe_asks_for(spec, InputKind::skeleton);
  if (has_media && !needs_joints && !options.boxes_if_present) return std::nullopt;

  const std::size_t skeletons = files.of({FileType::skeleton, FileType::pose_frame, FileType::keypoints}).size();
  const bool may_be_skeletons = skeletons > 0 || !files.of(FileType::table).empty();
  if (needs_joints && may_be_skeletons) return Media::skeletons;
  if (files.of(FileType::boxes).size() > skeletons) return Media::boxes;
  if (!has_media && may_be_skeletons) return Media::skeletons;
  return std::nullopt;
}

}  // namespace

Media choose_media(TreeFiles& files, const SourceSpec& spec, const ScanOptions& options) {
  if (holds_captions(files, spec, options)) return Media::texts;
  if (holds_meshes(files, spec, options)) return Media::meshes;
  if (const auto annotations = annotation_media(files, spec, options)) return *annotations;
  if (holds_videos(files, spec, options)) return Media::videos;
  if (recipe_asks_for(spec, InputKind::video)) return Media::frames;
  if (options.trained_on) {
    const bool in_folders = options.trained_on == Media::views || options.trained_on == Media::frames;
    return in_folders ? *options.trained_on : Media::images;
  }
  return media_of_picture_folders(files, spec);
}

PicturesAndVideos without_companions(TreeFiles& files) {
  PicturesAndVideos kept{.pictures = files.of(FileType::image), .videos = files.of(FileType::video)};
  if (kept.pictures.empty() || kept.videos.empty()) return kept;

  std::unordered_map<std::string, std::string> picture_named;
  for (const std::string& picture : kept.pictures) picture_named[id_of(picture)] = picture;
  std::unordered_set<std::string> thumbnails;
  std::erase_if(kept.videos, [&](const std::string& video) {
    const auto picture = picture_named.find(id_of(video));
    if (picture == picture_named.end()) return false;
    const bool from_phone = stem_of(video).starts_with("IMG_") || extension_of(picture->second) == ".heic";
    // Editors write .mov too, so beside any other name nothing tells which of the two is meant.
    if (!from_phone && extension_of(video) != ".mov") thumbnails.insert(picture->second);
    return from_phone;
  });
  std::erase_if(kept.pictures, [&](const std::string& picture) { return thumbnails.contains(picture); });
  return kept;
}

bool may_be_animated(const std::string& file) { return extension_of(file) == ".gif"; }

}  // namespace lupi
