#include "pipeline/data/picture_folders.h"

#include <boost/regex.hpp>
#include <set>

#include "extract/preview.h"
#include "pipeline/data/folder_layout.h"
#include "pipeline/data/paths.h"

namespace lupi {
namespace {

// A sample is enough to tell what the folders hold: a few from across the tree, and the sizes of a few pictures in
// each.
constexpr std::size_t kFoldersExamined = 9;
constexpr std::size_t kPicturesMeasured = 3;

/// The pictures of one folder, in the order of their numbers.
struct PictureFolder {
  Strings files;
  Strings names;  ///< Without their extensions.

  bool mostly_named(const boost::regex& pattern) const {
    const auto matches = [&](const std::string& name) { return boost::regex_match(name, pattern); };
    return 2 * std::ranges::count_if(names, matches) > std::ssize(names);
  }
};

double last_number(std::string_view name) {
  return to_number(name.substr(name.find_last_not_of("0123456789") + 1)).value_or(0);
}

bool counts_in_steps(const Strings& names) {
  std::map<double, std::size_t> steps;
  std::size_t commonest = 0;
  for (std::size_t i = 1; i < names.size(); ++i) {
    std::size_t& count = steps[last_number(names[i]) - last_number(names[i - 1])];
    ++count;
    commonest = std::max(commonest, count);
  }
  return 2 * commonest >= names.size();
}

bool differ_only_in_numbers(const Strings& names) {
  static const boost::regex number(R"([-+]?\d+)");
  std::set<std::string> patterns;
  for (const std::string& name : names) patterns.insert(boost::regex_replace(name, number, "#"));
  return 2 * patterns.size() <= names.size();
}

bool have_one_size(const PictureFolder& folder, const TreeFiles& files) {
  std::set<std::pair<int, int>> sizes;
  for (std::size_t i = 0; i < kPicturesMeasured; ++i) {
    const std::string& file = folder.files[i * folder.files.size() / kPicturesMeasured];
    // A picture that cannot be read is reported when it is extracted.
    problem_of([&] { sizes.insert(picture_size(files.full(file))); });
  }
  return sizes.size() <= 1;
}

/// None if nothing tells. `other` is another folder of the tree: views often have the same names in each.
std::optional<Media> media_of_folder(const PictureFolder& folder, const PictureFolder& other,
                                     const TreeFiles& files) {
  static const boost::regex frame(R"(.*frame.*\d)", boost::regex::icase);
  static const boost::regex numbered(R"((img_?|image_?)?\d{4,})", boost::regex::icase);
  // A camera's running number, or the date of the shot.
  static const boost::regex from_camera(
      R"((_?(img_?e?|mg_|dsc[_nf0]?|dji_|gopr|imgp|cimg|pict|sam_|p\d{3})\d{4}(\D.*)?)|)"
      R"((.*\D)?(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d[-_ T].*\d{2}.*)",
      boost::regex::icase);

  if (folder.mostly_named(frame)) return Media::frames;
  const bool from_the_start = last_number(folder.names[0]) <= 1 && last_number(other.names[0]) <= 1;
  const bool only_numbered = folder.mostly_named(numbered);
  if (folder.mostly_named(from_camera) && !(only_numbered && from_the_start)) return Media::images;

  const bool same_names = &folder != &other && folder.names == other.names;
  if (same_names && !differ_only_in_numbers(folder.names)) return Media::views;  // front, side, top
  if (!have_one_size(folder, files)) return std::nullopt;
  if (only_numbered) return counts_in_steps(folder.names) ? std::optional(Media::frames) : std::nullopt;

  const std::string_view object = stem_of(parent_of(folder.files[0]));
  const auto names_object = [&](const std::string& name) { return name.starts_with(object); };
  if (differ_only_in_numbers(folder.names) || std::ranges::all_of(folder.names, names_object)) return Media::views;
  return std::nullopt;
}

std::vector<PictureFolder> examined_folders(const std::map<std::string_view, Strings>& all) {
  std::vector<const Strings*> several;
  for (const auto& [path, members] : all) {
    if (members.size() > 1) several.push_back(&members);
  }

  std::vector<PictureFolder> examined(std::min(several.size(), kFoldersExamined));
  for (std::size_t i = 0; i < examined.size(); ++i) {
    PictureFolder& folder = examined[i];
    folder.files = *several[i * several.size() / examined.size()];
    std::ranges::sort(folder.files, natural_less);
    for (const std::string& file : folder.files) folder.names.push_back(id_of(stem_of(file)));
  }
  return examined;
}

}  // namespace

Media media_of_picture_folders(TreeFiles& files, const SourceSpec& spec) {
  const Strings& pictures = files.of(FileType::image);
  const FolderLayout layout(pictures);

  std::map<std::string_view, Strings> folders;
  std::set<std::pair<Part, std::string>> classes;
  std::size_t nested = 0;
  std::size_t direct = 0;
  for (const std::string& file : pictures) {
    const Place& place = layout.place_of(file);
    if (place.label.empty()) continue;
    if (place.inner_folder.empty()) {
      ++direct;
      continue;
    }
    ++nested;
    folders[parent_of(file)].push_back(file);
    classes.emplace(place.part, place.label);
  }

  // One folder in every class, such as images/, groups nothing; but an unpaired class may be a single object.
  const bool one_in_each = folders.size() == classes.size() && spec.role == SourceSpec::Role::main;
  if (nested <= direct || one_in_each) return Media::images;

  const std::vector<PictureFolder> examined = examined_folders(folders);
  if (examined.empty()) return Media::views;

  // The kind that most of the examined folders have.
  std::map<std::optional<Media>, std::size_t> votes;
  for (std::size_t i = 0; i < examined.size(); ++i)
    ++votes[media_of_folder(examined[i], examined[(i + 1) % examined.size()], files)];
  for (const auto& [media, count] : votes) {
    if (media && 2 * count > examined.size()) return *media;
  }
  fail(
      "the folders inside the classes of {0}, such as {1}, could be albums, objects or clips; say which with {2} "
      "images, views or frames",
      spec.path.string(), parent_of(examined[0].files[0]), spec.media_flag());
}

}  // namespace lupi
