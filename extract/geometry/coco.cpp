#include "extract/geometry/coco.h"

#include <cmath>

#include "core/text.h"

namespace lupi {
namespace {

/// Whether some "keypoints" is a list of numbers that are not all zero. Tools that only draw boxes leave it empty.
bool has_placed_keypoints(std::string_view text) {
  constexpr std::string_view kKey = "\"keypoints\"";
  for (std::size_t at = text.find(kKey); at != std::string_view::npos; at = text.find(kKey, at + 1)) {
    const std::size_t next = text.find_first_not_of(":[,0. \t\r\n", at + kKey.size());
    if (next != std::string_view::npos && text[next] >= '1' && text[next] <= '9') return true;
  }
  return false;
}

std::map<std::string, const Json*> entries_by_id(const Json& list) {
  std::map<std::string, const Json*> entries;
  for (const Json& entry : list) entries[json_text(json_member(entry, "id"))] = &entry;
  return entries;
}

const Json& json_null() {
  static const Json null;
  return null;
}

const Json& entry_with_id(const std::map<std::string, const Json*>& entries, const Json& id) {
  const auto found = entries.find(json_text(id));
  return found != entries.end() ? *found->second : json_null();
}

}  // namespace

CocoContent coco_content(const FileHead& head) {
  // The annotations come after the list of images, which may be long.
  if (InputFile(head.path).size() > kMaxWholeFile) return CocoContent::none;
  const std::string text = read_file(head.path);
  const auto has_key = [&](std::string_view key) { return text.find(key) != std::string::npos; };
  if (!has_key("\"annotations\"") || !has_key("\"images\"")) return CocoContent::none;
  if (has_placed_keypoints(text)) return CocoContent::keypoints;
  return has_key("\"bbox\"") ? CocoContent::boxes : CocoContent::none;
}

CocoFile::CocoFile(const fs::path& path) : name_(path.string()), json_(parse_json(read_text(path), name_)) {
  if (!json_member(json_, "images").is_array() || !json_member(json_, "annotations").is_array()) {
    fail("{} is not a COCO file, which has lists named images and annotations", name_);
  }
  images_ = entries_by_id(json_["images"]);
  categories_ = entries_by_id(json_member(json_, "categories"));
}

const Json& CocoFile::image_of(const Json& annotation) const {
  return entry_with_id(images_, json_member(annotation, "image_id"));
}

const Json& CocoFile::category_of(const Json& annotation) const {
  // A file with one category need not name it in each annotation.
  if (categories_.size() == 1 && !annotation.contains("category_id")) return *categories_.begin()->second;
  return entry_with_id(categories_, json_member(annotation, "category_id"));
}

std::string CocoFile::file_name(const Json& image) const {
  std::string name = json_text(json_member(image, "file_name"));
  if (name.empty())
    fail("{}: the image with id '{:.40}' has no file_name", name_, json_text(json_member(image, "id")));
  return name;
}

const Json& json_member(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found != object.end() ? *found : json_null();
}

std::string json_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::to_string(value.get<double>());
  return value.is_number() ? value.dump() : "";
}

double json_number(const Json& value, double otherwise) {
  return value.is_number() ? value.get<double>() : to_number(trim(json_text(value))).value_or(otherwise);
}

std::vector<double> json_numbers(const Json& list) {
  std::vector<double> numbers;
  if (!list.is_array()) return numbers;
  for (const Json& entry : list) {
    if (!entry.is_array()) {
      numbers.push_back(json_number(entry, std::nan("")));
      continue;
    }
    for (const Json& inner : entry) numbers.push_back(json_number(inner, std::nan("")));
  }
  return numbers;
}

}  // namespace lupi
