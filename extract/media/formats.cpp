#include "extract/formats.h"

#include "core/text.h"
#include "extract/media/image_metadata.h"
#include "extract/media/picture_readers.h"
#include "extract/media/video_formats.h"

namespace lupi {
namespace {

/// Enough for every picture format's signature.
constexpr std::size_t kSignatureBytes = 32;

constexpr std::string_view kJpeg2000Advice = "JPEG 2000 is not read; convert it to PNG or TIFF";

template <bool (*matches)(std::string_view)>
bool sniff_bytes(const FileHead& head) {
  return matches(head.bytes);
}

bool is_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  return contains(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, bytes.substr(0, 4));
}

/// The first box of an ISO media file names its brand.
bool is_heif(std::string_view bytes) {
  return bytes.size() >= 12 && bytes.substr(4, 4) == "ftyp" &&
         contains(words_of("heic heix heim heis hevc hevx mif1 mif2 msf1 avif avis"), bytes.substr(8, 4));
}

bool is_jpeg_2000(std::string_view bytes) {
  return bytes.starts_with("\xFF\x4F\xFF\x51") || bytes.find("jP  \r\n") == 4;
}

bool is_jpeg_xl(std::string_view bytes) { return bytes.starts_with("\xFF\x0A") || bytes.find("JXL \r\n") == 4; }
bool is_float_map(std::string_view bytes) { return bytes.starts_with("PF") || bytes.starts_with("Pf"); }

std::vector<LazyRaster> refuse_jpeg_2000(std::string_view /*bytes*/, int /*least_side*/) {
  fail("{}", kJpeg2000Advice);
}

const std::vector<ReadableFormat<PictureReader>>& readable_pictures() {
  constexpr FileType kImage = FileType::image;
  static const std::vector<ReadableFormat<PictureReader>> family{
      {{"JPEG", kImage, ".jpg .jpeg .jpe .jfif .mpo", sniff_bytes<is_jpeg>}, read_jpeg},
      {{"PNG", kImage, ".png .apng", sniff_bytes<is_png>}, read_with_opencv},
      {{"TIFF", kImage, ".tif .tiff", sniff_bytes<is_tiff>}, read_tiff},
      {{"HEIC or AVIF", kImage, ".heic .heif .hif .avif", sniff_bytes<is_heif>}, read_heif},
      {{"WebP", kImage, ".webp", sniff_bytes<is_webp>}, read_with_opencv},
      {{"GIF", kImage, ".gif", sniff_bytes<is_gif>}, read_with_opencv},
      {{"BMP", kImage, ".bmp .dib", sniff_bytes<is_bmp>}, read_with_opencv},
      {{"Netpbm", kImage, ".ppm .pgm .pbm .pnm", sniff_bytes<is_netpbm>}, read_with_opencv},
      {{"PFM", kImage, ".pfm", sniff_bytes<is_float_map>}, read_with_opencv},
      {{"JPEG XL", kImage, ".jxl", sniff_bytes<is_jpeg_xl>}, read_with_opencv},
      {{"JPEG 2000", kImage, ".jp2 .j2k", sniff_bytes<is_jpeg_2000>, kJpeg2000Advice}, refuse_jpeg_2000},
  };
  return family;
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
