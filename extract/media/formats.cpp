#include "extract/formats.h"

namespace lupi {

std::vector<Format> picture_formats() {
  return {{.name = "picture",
           .type = FileType::image,
           .extensions =
               ".jpg .jpeg .jpe .jfif .png .bmp .gif .tif .tiff .webp .ppm .pgm .pbm .pnm .jp2 .avif .jxl "
               ".heic .heif"}};
}

std::vector<Format> video_formats() {
  return {{.name = "video",
           .type = FileType::video,
           .extensions = ".mp4 .avi .mov .mkv .webm .mpg .mpeg .m4v .wmv .flv .ogv .3gp .mts .m2ts .ts .mxf .y4m"}};
}

}  // namespace lupi
