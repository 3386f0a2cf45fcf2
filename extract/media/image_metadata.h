#pragma once

#include <optional>
#include <string_view>

namespace lupi {

/// What OpenCV leaves out when it decodes an image with its transparency.
struct ImageMetadata {
  /// The EXIF block of a PNG. OpenCV finds none in an animated one, so it is taken from the chunks.
  std::string_view exif{};
  std::optional<int> transparent_grey{};  ///< Of a grey PNG, on the scale that it is decoded to.
  std::optional<int> significant_bits{};  ///< Of a 16-bit PNG, if they are fewer.
  std::optional<double> white{};     ///< Of a PGM or PPM, on the scale that it is decoded to, if not the highest.
  bool may_have_alpha = true;        ///< False for a BMP whose fourth byte is padding.
  std::string_view black_palette{};  ///< The chunk of an opaque PNG whose palette has no colour but black.
};

/// From a PNG, BMP, PGM or PPM file. Throws if a PNG ends early, or if the header of a PNG, BMP or GIF states a
/// size over the limit.
ImageMetadata read_image_metadata(std::string_view bytes);

/// What an EXIF block starts with in a JPEG, and sometimes elsewhere.
inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

/// The orientation code in an EXIF block, from 1 to 8; 1 if it has none. The decoders hand over the block unparsed.
int exif_orientation(std::string_view exif);

inline bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }
inline bool is_bmp(std::string_view bytes) { return bytes.starts_with("BM"); }
inline bool is_gif(std::string_view bytes) { return bytes.starts_with("GIF8"); }
bool is_webp(std::string_view bytes);
bool is_netpbm(std::string_view bytes);

}  // namespace lupi
