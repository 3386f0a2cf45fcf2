#pragma once

#include <optional>
#include <string_view>

namespace lupi {

/// What OpenCV leaves out when it decodes an image with its transparency.
struct ImageMetadata {
  int orientation = 1;                    ///< EXIF's code, 1 to 8.
  std::optional<int> transparent_grey{};  ///< Of a grey PNG, on the scale that it is decoded to.
};

/// From a JPEG, PNG or WebP file. Throws if a PNG ends early.
ImageMetadata read_image_metadata(std::string_view bytes);

inline bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8\xFF"); }

}  // namespace lupi
