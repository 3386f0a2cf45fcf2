#include "extract/media/image_metadata.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/error.h"
#include "core/text.h"
#include "extract/media/raster.h"

namespace lupi {
namespace {

std::string_view slice(std::string_view bytes, std::size_t at, std::size_t size) {
  return bytes.substr(std::min(at, bytes.size()), size);
}

/// The unsigned integer of `size` bytes at `at`; bytes past the end are left out.
std::size_t integer_at(std::string_view bytes, std::size_t at, std::size_t size, std::endian order) {
  const std::string_view field = slice(bytes, at, size);
  std::size_t value = 0;
  for (std::size_t i = 0; i < field.size(); ++i) {
    const char byte = field[order == std::endian::big ? i : field.size() - 1 - i];
    value = value << 8U | static_cast<std::uint8_t>(byte);
  }
  return value;
}

struct PngChunk {
  std::string_view name;
  std::string_view data;
  std::string_view whole;  ///< With its length, its name and its checksum.
};

/// The chunks before the end marker.
void for_each_png_chunk(std::string_view bytes, const std::function<void(const PngChunk&)>& visit) {
  constexpr std::size_t kSignatureSize = 8;
  constexpr std::size_t kFieldSize = 4;  // Of the length, the name and the checksum.

  std::size_t at = kSignatureSize;
  while (at < bytes.size()) {
    const std::size_t length = integer_at(bytes, at, kFieldSize, std::endian::big);
    const PngChunk chunk{.name = slice(bytes, at + kFieldSize, kFieldSize),
                         .data = slice(bytes, at + 2 * kFieldSize, length),
                         .whole = slice(bytes, at, length + 3 * kFieldSize)};
    if (chunk.name == "IEND") return;
    visit(chunk);
    at += chunk.whole.size();
  }
  fail("truncated PNG");
}

ImageMetadata png_metadata(std::string_view bytes) {
  // The header chunk comes first, so its fields have fixed places.
  const auto field = [&](std::size_t at, std::size_t size) {
    return integer_at(bytes, at, size, std::endian::big);
  };
  const auto width = static_cast<double>(field(16, 4));
  const auto height = static_cast<double>(field(20, 4));
  const std::size_t bits = field(24, 1);
  const bool is_grey = field(25, 1) == 0 && bits >= 1 && bits <= 16;

  // Greys of fewer than 8 bits are decoded to the scale of 8.
  const std::size_t grey_scale = is_grey && bits < 8 ? 255 / ((1U << bits) - 1) : 1;

  ImageMetadata metadata;
  for_each_png_chunk(bytes, [&](const PngChunk& chunk) {
    if (chunk.name == "eXIf") {
      metadata.exif = chunk.data;
    } else if (chunk.name == "PLTE" && chunk.data.find_first_not_of('\0') == std::string_view::npos) {
      metadata.black_palette = chunk.whole;
    } else if (chunk.name == "tRNS") {
      metadata.black_palette = {};  // This chunk follows the palette.
      if (is_grey) metadata.transparent_grey = integer_at(chunk.data, 0, 2, std::endian::big) * grey_scale;
    } else if (chunk.name == "sBIT" && bits == 16) {
      const auto significant = static_cast<int>(integer_at(chunk.data, 0, 1, std::endian::big));
      if (significant >= 1 && significant < 16) metadata.significant_bits = significant;
    }
  });
  check_pixels(width, height);
  return metadata;
}

ImageMetadata bmp_metadata(std::string_view bytes) {
  constexpr std::size_t kHeaderWithLongSizes = 36;  // The oldest header has 16-bit sizes, and no compression.
  constexpr std::size_t kHeaderWithAlphaMask = 56;
  const auto field = [&](std::size_t at) { return integer_at(bytes, at, 4, std::endian::little); };
  const std::size_t header_size = field(14);
  const double width = static_cast<std::int32_t>(field(18));
  const double height = static_cast<std::int32_t>(field(22));  // Negative if the top row comes first.
  const std::size_t alpha_mask = field(66);

  // Only two letters have said that this is a BMP, so the size counts only under a header of a usual length.
  constexpr std::size_t kLongestHeader = 124;
  if (header_size >= kHeaderWithLongSizes && header_size <= kLongestHeader) check_pixels(width, std::abs(height));
  return {.may_have_alpha = header_size >= kHeaderWithAlphaMask && alpha_mask != 0};
}

void check_gif_size(std::string_view bytes) {
  const auto width = static_cast<double>(integer_at(bytes, 6, 2, std::endian::little));
  const auto height = static_cast<double>(integer_at(bytes, 8, 2, std::endian::little));
  check_pixels(width, height);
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

int exif_orientation(std::string_view exif) {
  constexpr std::size_t kOrientationTag = 0x0112;
  constexpr std::size_t kEntrySize = 12;  // A tag and a type of two bytes each, then a count and a value of four.
  constexpr std::size_t kValueInEntry = 8;

  // The block is laid out as a TIFF file: a byte order, then where its directory of entries lies.
  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  const std::endian order = exif.starts_with("MM") ? std::endian::big : std::endian::little;
  const std::size_t directory = integer_at(exif, 4, 4, order);
  const std::size_t entries = integer_at(exif, directory, 2, order);

  for (std::size_t i = 0; i < entries; ++i) {
    const std::size_t entry = directory + 2 + kEntrySize * i;
    if (integer_at(exif, entry, 2, order) != kOrientationTag) continue;
    const std::size_t code = integer_at(exif, entry + kValueInEntry, 2, order);
    return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
  }
  return 1;
}

ImageMetadata read_image_metadata(std::string_view bytes) {
  if (is_png(bytes)) return png_metadata(bytes);
  if (is_bmp(bytes)) return bmp_metadata(bytes);
  if (is_netpbm(bytes)) return netpbm_metadata(bytes);
  if (is_gif(bytes)) check_gif_size(bytes);
  return {};
}

}  // namespace lupi
