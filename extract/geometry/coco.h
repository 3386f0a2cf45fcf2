#pragma once

#include "core/json.h"
#include "extract/formats.h"

namespace lupi {

/// What the annotations of a JSON file hold. A file with keypoints usually has boxes too.
enum class CocoContent { none, boxes, keypoints };

CocoContent coco_content(const FileHead& head);

/// A COCO file, with its images and categories at hand by their ids.
class CocoFile {
 public:
  explicit CocoFile(const fs::path& path);
  CocoFile(const CocoFile&) = delete;
  CocoFile& operator=(const CocoFile&) = delete;
  ~CocoFile() = default;

  const Json& annotations() const { return json_["annotations"]; }

  /// The entry that an annotation refers to; JSON's null if the file does not list it.
  const Json& image_of(const Json& annotation) const;
  const Json& category_of(const Json& annotation) const;

  std::string file_name(const Json& image) const;

 private:
  std::string name_;
  Json json_;
  std::map<std::string, const Json*> images_;
  std::map<std::string, const Json*> categories_;
};

/// An object's member; JSON's null if it has none, or is no object.
const Json& json_member(const Json& object, std::string_view key);

/// A string, or a number as it is written; else empty. Tools differ on which of the two an id is.
std::string json_text(const Json& value);

/// A number, or a string that spells one; else `otherwise`.
double json_number(const Json& value, double otherwise);

/// The numbers of a list, or of a list of lists, with NaN for whatever is no number. Empty if it is no list.
std::vector<double> json_numbers(const Json& list);

}  // namespace lupi
