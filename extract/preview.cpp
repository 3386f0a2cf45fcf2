#include "extract/preview.h"

#include "extract/media/image.h"

namespace lupi {

std::pair<int, int> picture_size(const fs::path& file) {
  const cv::Size size = decode_image(read_file(file), {.least_side = 1}).full_size;
  return {size.width, size.height};
}

}  // namespace lupi
