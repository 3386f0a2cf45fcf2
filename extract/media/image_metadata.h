#pragma once

#include <optional>
#include <string_view>

namespace lupi {

/// What OpenCV leaves out when it decodes an image with its transparency.
struct ImageMetadata {
  int orientation = 1;                    ///< EXIF's code, 1 to 8.
  std::optional<int> transparent_grey{};  ///< Of a grey PNG, on the scale that it is decoded to.
  std::optional<int> significant_bits{};  ///< Of a 16-bit PNG, if they are fewer.
  std::optional<double> white{};     ///< Of a PGM or PPM, on the scale that it is decoded to, if not the highest.
  bool may_have_alpha = true;        ///< False for a BMP whose fourth byte is padding.
  std::string_view black_palette{};  ///< The chunk of an opaque PNG whose palette has no colour but black.
};

/// From a JPEG, PNG, WebP, BMP, PGM or PPM file. Throws if a PNG ends early.
ImageMetadata read_image_metadata(std::string_view bytes);

inline bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8\xFF"); }
inline bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }
inline bool is_bmp(std::string_view bytes) { return bytes.starts_with("BM"); }
bool is_webp(std::string_view bytes);
bool is_netpbm(std::string_view bytes);

}  // namespace lupi
