#include <libheif/heif.h>

#include <memory>

#include "core/error.h"
#include "core/text.h"
#include "extract/media/picture_readers.h"

namespace lupi {
namespace {

/// libheif applies the file's own rotation, mirroring and crop. An EXIF orientation only repeats them.
Raster decode_heif(std::string_view bytes) {
  const auto check = [&](const heif_error& error) {
    if (error.code == heif_error_Ok) return;
    const std::string_view name = bytes.substr(8, 3) == "avi" ? "AVIF" : "HEIC";
    if (error.code == heif_error_Unsupported_feature)
      fail("this kind of {} is not read; convert it to PNG or JPEG", name);
    fail("damaged or truncated {}", name);
  };

  const std::unique_ptr<heif_context, decltype(&heif_context_free)> file(heif_context_alloc(), heif_context_free);
  heif_context_set_max_decoding_threads(file.get(), 0);
  check(heif_context_read_from_memory_without_copy(file.get(), bytes.data(), bytes.size(), nullptr));

  heif_image_handle* handle = nullptr;
  check(heif_context_get_primary_image_handle(file.get(), &handle));
  const std::unique_ptr<heif_image_handle, decltype(&heif_image_handle_release)> handle_owner(
      handle, heif_image_handle_release);
  check_pixels(heif_image_handle_get_width(handle), heif_image_handle_get_height(handle));

  const bool deep = heif_image_handle_get_luma_bits_per_pixel(handle) > 8;
  const bool has_alpha = heif_image_handle_has_alpha_channel(handle) != 0;
  const heif_chroma with_alpha = deep ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RGBA;
  const heif_chroma opaque = deep ? heif_chroma_interleaved_RRGGBB_LE : heif_chroma_interleaved_RGB;
  heif_image* image = nullptr;
  check(heif_decode_image(handle, &image, heif_colorspace_RGB, has_alpha ? with_alpha : opaque, nullptr));
  const std::unique_ptr<heif_image, decltype(&heif_image_release)> image_owner(image, heif_image_release);

  int stride = 0;
  std::uint8_t* const data = heif_image_get_plane(image, heif_channel_interleaved, &stride);
  if (data == nullptr) fail("damaged HEIC or AVIF: it has no colour planes");
  const cv::Mat samples(heif_image_get_height(image, heif_channel_interleaved),
                        heif_image_get_width(image, heif_channel_interleaved),
                        CV_MAKETYPE(deep ? CV_16U : CV_8U, has_alpha ? 4 : 3), data, stride);
  const ValueRange range = range_of_bits(heif_image_get_bits_per_pixel_range(image, heif_channel_interleaved));

  Raster raster = raster_from_channels(samples.clone(), range.high);
  raster.stated_range = range;
  if (heif_image_handle_is_premultiplied_alpha(handle) != 0) undo_premultiplication(raster);
  return raster;
}

/// The first box of an ISO media file names its brand.
bool is_heif(const FileHead& head) {
  const std::string_view bytes = head.bytes;
  return bytes.size() >= 12 && bytes.substr(4, 4) == "ftyp" &&
         contains(words_of("heic heix heim heis hevc hevx mif1 mif2 msf1 avif avis"), bytes.substr(8, 4));
}

std::vector<LazyRaster> read_heif(std::string_view bytes, int /*least_side*/) {
  return {[=] { return decode_heif(bytes); }};
}

}  // namespace

extern PictureFormat heif_format() {
  return {.format = {.name = "HEIC or AVIF",
                     .type = FileType::image,
                     .extensions = ".heic .heif .hif .avif",
                     .sniff = is_heif},
          .read = read_heif};
}

}  // namespace lupi
