#include "extract/formats.h"

#include "core/text.h"
#include "extract/media/image_metadata.h"
#include "extract/media/picture_readers.h"
#include "extract/media/video_formats.h"
#include "extract/registry.h"

namespace lupi {
namespace {

/// Enough for every picture format's signature.
constexpr std::size_t kSignatureBytes = 32;

constexpr std::string_view kJpeg2000Advice = "JPEG 2000 is not read; convert it to PNG or TIFF";

bool is_jpeg_2000(std::string_view bytes) {
  return bytes.starts_with("\xFF\x4F\xFF\x51") || bytes.find("jP  \r\n") == 4;
}

bool is_jpeg_xl(std::string_view bytes) { return bytes.starts_with("\xFF\x0A") || bytes.find("JXL \r\n") == 4; }
bool is_float_map(std::string_view bytes) { return bytes.starts_with("PF") || bytes.starts_with("Pf"); }

std::vector<LazyRaster> refuse_jpeg_2000(std::string_view /*bytes*/, int /*least_side*/) {
  fail("{}", kJpeg2000Advice);
}

PictureFormat jpeg_2000_format() {
  return {.format = {.name = "JPEG 2000",
                     .type = FileType::image,
                     .extensions = ".jp2 .j2k",
                     .sniff = [](const FileHead& head) { return is_jpeg_2000(head.bytes); },
                     .advice = kJpeg2000Advice},
          .read = refuse_jpeg_2000};
}

template <bool (*matches)(std::string_view)>
PictureFormat opencv_format(std::string_view name, std::string_view extensions) {
  return {.format = {.name = name,
                     .type = FileType::image,
                     .extensions = extensions,
                     .sniff = [](const FileHead& head) { return matches(head.bytes); }},
          .read = read_with_opencv};
}

struct VideoFormat {
  std::string_view name;
  std::string_view extensions;
  std::string_view demuxers;  ///< FFmpeg's. They are the readers, and each sniffs for its own format.
};

/// Playlists, such as HLS and concat lists, are left out on purpose: they name other files and addresses.
constexpr auto kVideoFormats = std::to_array<VideoFormat>({
    {"MP4 or QuickTime", ".mp4 .mov .m4v .qt .3gp .3g2 .f4v", "mov"},
    {"AVI", ".avi .divx", "avi"},
    {"Matroska or WebM", ".mkv .webm", "matroska"},
    {"MPEG program stream", ".mpg .mpeg .vob .mod", "mpeg"},
    {"MPEG transport stream", ".ts .mts .m2ts .m2t .tod", "mpegts"},
    {"Windows Media", ".wmv .asf", "asf"},
    {"Flash video", ".flv", "flv,live_flv"},
    {"Ogg", ".ogv", "ogg"},
    {"MXF", ".mxf", "mxf"},
    {"DV", ".dv", "dv"},
    {"RealMedia", ".rm .rmvb", "rm"},
    {"YUV4MPEG", ".y4m", "yuv4mpegpipe"},
    {"NUT", ".nut", "nut"},
    {"bare video stream", ".h264 .264 .h265 .hevc .m2v .mjpeg .mjpg .ivf",
     "h264,hevc,m4v,mpegvideo,mjpeg,mpjpeg,ivf,obu"},
    {"picture that is listed as a video", "", "gif,apng,jpeg_pipe,png_pipe"},
});

}  // namespace

const std::vector<PictureFormat>& readable_pictures() {
  static const std::vector<PictureFormat> all{
      LUPI_ENTRY(PictureFormat, jpeg_format),
      opencv_format<is_png>("PNG", ".png .apng"),
      LUPI_ENTRY(PictureFormat, tiff_format),
      LUPI_ENTRY(PictureFormat, heif_format),
      opencv_format<is_webp>("WebP", ".webp"),
      opencv_format<is_gif>("GIF", ".gif"),
      opencv_format<is_bmp>("BMP", ".bmp .dib"),
      opencv_format<is_netpbm>("Netpbm", ".ppm .pgm .pbm .pnm"),
      opencv_format<is_float_map>("PFM", ".pfm"),
      opencv_format<is_jpeg_xl>("JPEG XL", ".jxl"),
      jpeg_2000_format(),
  };
  return all;
}

std::vector<Format> picture_formats() { return without_readers(readable_pictures()); }

PictureReader* picture_reader_for(std::string_view bytes) {
  const FileHead head{.path = {}, .extension = {}, .bytes = std::string(bytes.substr(0, kSignatureBytes))};
  for (const auto& [format, read] : readable_pictures()) {
    if (format.sniff(head)) return read;
  }
  return read_with_opencv;  // It knows a few rarer formats, and says so if this is none of them.
}

std::vector<Format> video_formats() {
  std::vector<Format> listed;
  listed.reserve(kVideoFormats.size());
  for (const VideoFormat& format : kVideoFormats) {
    listed.push_back({.name = format.name, .type = FileType::video, .extensions = format.extensions});
  }
  return listed;
}

std::string video_demuxers() {
  Strings names;
  for (const VideoFormat& format : kVideoFormats) names.emplace_back(format.demuxers);
  return join(names, ",");
}

}  // namespace lupi
