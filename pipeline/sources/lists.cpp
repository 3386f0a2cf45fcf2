// Sources that are one file listing their items: manifests, tables and box files.

#include <boost/regex.hpp>
#include <unordered_map>

#include "core/csv.h"
#include "extract/geometry/boxes.h"
#include "pipeline/sources/readers.h"

namespace lupi {
namespace {

std::string forward_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return fs::path(path).lexically_normal();
}

std::string label_or_none(const std::string& label) { return is_unlabelled_name(label) ? "" : label; }

/// Frame numbers, or seconds that end in s.
Interval interval_at(const Csv& csv, std::size_t row) {
  Interval interval;
  int given = 0;
  int in_seconds = 0;
  for (const auto& [name, bound] : {std::pair("start", &interval.start), {"end", &interval.end}}) {
    const auto column = csv.column({name});
    std::string text = csv.text(row, column);
    if (!column || text.empty()) continue;
    ++given;
    if (text.ends_with('s')) {
      ++in_seconds;
      std::ranges::replace(text, ',', '.');
      *bound = to_number(trim(text.substr(0, text.size() - 1))).value_or(-1);
    } else {
      *bound = csv.finite_number(row, *column);
    }
    if (std::isnan(*bound) || *bound < 0 || *bound >= 1e9 ||
        (!text.ends_with('s') && *bound != std::floor(*bound))) {
      fail("{}: {} is '{}', but must be a frame number, or seconds written as 1.5s", csv.place(row), name, text);
    }
  }
  interval.seconds = in_seconds > 0;
  if ((interval.seconds && in_seconds != given && interval.start > 0) ||
      (interval.end > 0 && interval.end < interval.start)) {
    fail("{}: start and end must be in one unit, and in order", csv.place(row));
  }
  return interval;
}

/// A listed file, or the frames or views in a listed folder.
std::vector<fs::path> listed_files(const fs::path& path, std::vector<Skipped>& skipped) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (const std::string& file : walk(path, skipped)) {
    if (file_type_by_name(file) == FileType::image || extension_of(file) == ".json") files.push_back(path / file);
  }
  return files;
}

Media listed_media(const Source& source, const fs::path& first, bool in_folder) {
  if (!source.spec.media.empty()) return media_named(source.spec.media);
  switch (file_type_by_name(first.native())) {
    case FileType::video:
      return Media::videos;
    case FileType::mesh:
      return Media::meshes;
    case FileType::skeleton:
    case FileType::table:
      return Media::skeletons;
    default:
      return in_folder ? Media::frames : Media::images;
  }
}

/// Finds images by the end of their path, without the extension.
class ImageFinder {
 public:
  ImageFinder(const fs::path& root, const Strings& files) { add(root, files); }

  void add(const fs::path& root, const Strings& files) {
    for (const std::string& file : files) {
      if (file_type_by_name(file) == FileType::image) by_stem_.emplace(stem_of(id_of(file)), root / file);
    }
  }

  bool empty() const { return by_stem_.empty(); }

  /// The only image of that name, or the only one in a folder of the same name.
  std::optional<fs::path> find(const std::string& id) const {
    std::vector<fs::path> found;
    for (auto [at, end] = by_stem_.equal_range(std::string(stem_of(id))); at != end; ++at)
      found.push_back(at->second);
    if (found.size() > 1) {
      std::erase_if(found, [&](const fs::path& path) {
        return path.parent_path().filename() != fs::path(id).parent_path().filename();
      });
    }
    return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
  }

 private:
  std::unordered_multimap<std::string, fs::path> by_stem_;
};

}  // namespace

void read_manifest(Source& source) {
  const Csv csv(source.spec.path);
  const std::size_t path_column = csv.required_column("path");
  const auto id_column = csv.column({"id"});
  const auto label_column = csv.column({"label", "class"});
  const auto group_column = csv.column({"group"});
  const bool has_intervals = csv.column({"start"}) || csv.column({"end"});
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const std::string listed = forward_slashes(csv.text(row, path_column));
    if (listed.empty()) fail("{}: the path is empty", csv.place(row));
    const fs::path path = (source.spec.path.parent_path() / listed).lexically_normal();
    const std::vector<fs::path> files = listed_files(path, source.skipped);
    if (files.empty()) {
      source.skipped.emplace_back(path, "the folder holds no frames");
      continue;
    }
    if (source.items.empty()) source.media = listed_media(source, files[0], files[0] != path);
    if (input_kind(source.media) == InputKind::table || source.media == Media::boxes)
      fail<UsageError>("a manifest cannot list {}", name_of(source.media));

    const Interval interval = has_intervals ? interval_at(csv, row) : Interval();
    Item item{csv.text(row, id_column), label_or_none(csv.text(row, label_column)), csv.text(row, group_column)};
    if (item.id.empty()) {
      item.id = listed.ends_with('/') ? listed.substr(0, listed.size() - 1) : id_of(listed);
      if (!interval.whole()) item.id += fmt::format("@{}-{}", interval.start, interval.end);
    }
    if (input_kind(source.media) == InputKind::image) {
      for (const fs::path& file : files) item.inputs.push_back(make_input(source.media, {file}));
    } else {
      item.inputs.push_back(
          make_input(source.media == Media::videos && files[0] != path ? Media::frames : source.media, files));
      item.inputs[0].interval = interval;
      if (!interval.whole() && item.group.empty()) item.folder = listed;  // Parts of one recording stay together.
    }
    source.items.push_back(std::move(item));
  }
}

void add_box_items(Source& source, const fs::path& root, const Strings& box_files, const Strings& image_files) {
  ImageFinder images(root, image_files);
  if (images.empty() && source.spec.role != SourceSpec::Role::paired) {
    std::vector<Skipped> ignored;
    for (const fs::path& folder :
         {root / "../images", root / "../JPEGImages", root == source.spec.path ? fs::path() : root}) {
      if (images.empty() && fs::is_directory(folder)) images.add(folder.lexically_normal(), walk(folder, ignored));
    }
  }
  for (const std::string& file : box_files) {
    const std::string problem = problem_of([&] {
      for (const auto& [image, region, classes] : read_boxes(root / file)) {
        Item item{id_of(image.empty() ? file : (fs::path(file).parent_path() / forward_slashes(image)).string())};
        Input& input = item.inputs.emplace_back(Input{.region = region});
        if (const auto found = images.find(item.id)) input.files = {*found};
        if (input.files.empty() && source.spec.role != SourceSpec::Role::paired) {
          source.skipped.emplace_back(root / file, fmt::format("no image named {} beside it", stem_of(item.id)));
        } else {
          source.items.push_back(std::move(item));
        }
      }
    });
    if (!problem.empty() && box_files.size() == 1) throw Error(problem);
    if (!problem.empty()) source.skipped.emplace_back(root / file, problem);
  }
}

}  // namespace lupi
