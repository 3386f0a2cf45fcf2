#include "extract/media/image_metadata.h"

#include <algorithm>
#include <cstdint>

#include "core/error.h"
#include "core/text.h"

namespace lupi {
namespace {

constexpr std::string_view kExifPrefix("Exif\0\0", 6);

std::string_view slice(std::string_view bytes, std::size_t at, std::size_t size) {
  return bytes.substr(std::min(at, bytes.size()), size);
}

/// The unsigned integer of `size` bytes at `at`; bytes past the end are left out.
std::size_t integer_at(std::string_view bytes, std::size_t at, std::size_t size, bool big_endian = true) {
  const std::string_view field = slice(bytes, at, size);
  std::size_t value = 0;
  for (std::size_t i = 0; i < field.size(); ++i) {
    value = value << 8U | static_cast<std::uint8_t>(field[big_endian ? i : field.size() - 1 - i]);
  }
  return value;
}

int exif_orientation(std::string_view tiff) {
  if (tiff.starts_with(kExifPrefix)) tiff.remove_prefix(kExifPrefix.size());
  const bool big_endian = tiff.starts_with("MM");
  const std::size_t directory = integer_at(tiff, 4, 4, big_endian);
  for (std::size_t i = 0; i < integer_at(tiff, directory, 2, big_endian); ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (integer_at(tiff, entry, 2, big_endian) != 0x0112) continue;
    const std::size_t code = integer_at(tiff, entry + 8, 2, big_endian);
    return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
  }
  return 1;
}

ImageMetadata jpeg_metadata(std::string_view bytes) {
  for (std::size_t at = 2; integer_at(bytes, at, 1) == 0xFF && integer_at(bytes, at + 1, 1) != 0xDA;) {
    const std::size_t size = integer_at(bytes, at + 2, 2);
    const std::string_view data = slice(bytes, at + 4, size);
    if (integer_at(bytes, at + 1, 1) == 0xE1 && data.starts_with(kExifPrefix)) return {exif_orientation(data)};
    at += 2 + size;
  }
  return {};
}

ImageMetadata png_metadata(std::string_view bytes) {
  const std::size_t bits = integer_at(bytes, 24, 1);
  const bool grey = integer_at(bytes, 25, 1) == 0 && bits >= 1 && bits <= 16;
  ImageMetadata metadata;
  for (std::size_t at = 8; slice(bytes, at + 4, 4) != "IEND";) {
    if (at >= bytes.size()) fail("truncated PNG");
    const std::size_t size = integer_at(bytes, at, 4);
    const std::string_view name = slice(bytes, at + 4, 4);
    if (name == "eXIf") metadata.orientation = exif_orientation(slice(bytes, at + 8, size));
    if (name == "tRNS" && grey) {
      metadata.transparent_grey = integer_at(bytes, at + 8, 2) * (bits < 8 ? 255 / ((1U << bits) - 1) : 1);
    }
    if (name == "PLTE" && slice(bytes, at + 8, size).find_first_not_of('\0') == std::string_view::npos) {
      metadata.black_palette = slice(bytes, at, 12 + size);
    }
    if (name == "tRNS") metadata.black_palette = {};  // It follows the palette.
    if (name == "sBIT" && bits == 16) {
      const auto significant = static_cast<int>(integer_at(bytes, at + 8, 1));
      if (significant >= 1 && significant < 16) metadata.significant_bits = significant;
    }
    at += 12 + size;
  }
  return metadata;
}

ImageMetadata webp_metadata(std::string_view bytes) {
  for (std::size_t at = 12; at < bytes.size();) {
    const std::size_t size = integer_at(bytes, at + 4, 4, false);
    if (slice(bytes, at, 4) == "EXIF") return {exif_orientation(slice(bytes, at + 8, size))};
    at += 8 + size + size % 2;
  }
  return {};
}

/// Only the longer headers have a mask for alpha, and it may be empty.
ImageMetadata bmp_metadata(std::string_view bytes) {
  return {.may_have_alpha = integer_at(bytes, 14, 4, false) >= 56 && integer_at(bytes, 66, 4) != 0};
}

/// The header is the magic number, the width, the height and the value of white, with comments among them.
ImageMetadata netpbm_metadata(std::string_view bytes) {
  constexpr std::size_t kLongestHeader = 4096;
  std::vector<std::string_view> fields;
  for (const std::string_view line : lines_of(bytes.substr(0, kLongestHeader))) {
    for (const std::string_view word : words_of(line.substr(0, line.find('#')))) fields.push_back(word);
    if (fields.size() >= 4) break;
  }
  if (fields.size() < 4 || fields[0] == "P1" || fields[0] == "P4") return {};

  const double white = to_number(fields[3]).value_or(0);
  const bool scaled_by_opencv = white < 255 && (fields[0] == "P2" || fields[0] == "P3");
  if (white < 1 || white == 255 || white >= 65535 || scaled_by_opencv) return {};
  return {.white = white};
}

}  // namespace

bool is_webp(std::string_view bytes) { return bytes.starts_with("RIFF") && slice(bytes, 8, 4) == "WEBP"; }

bool is_netpbm(std::string_view bytes) {
  return bytes.size() > 1 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6';
}

ImageMetadata read_image_metadata(std::string_view bytes) {
  if (is_jpeg(bytes)) return jpeg_metadata(bytes);
  if (is_png(bytes)) return png_metadata(bytes);
  if (is_webp(bytes)) return webp_metadata(bytes);
  if (is_bmp(bytes)) return bmp_metadata(bytes);
  if (is_netpbm(bytes)) return netpbm_metadata(bytes);
  return {};
}

}  // namespace lupi
