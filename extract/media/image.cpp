#include "extract/media/image.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "extract/media/display.h"
#include "extract/media/picture_readers.h"

namespace lupi {
namespace {

/// The region as fractions of the picture's width and height.
cv::Rect2d region_fractions(const Region& region, cv::Size size) {
  const double width = region.frame_width > 0 ? region.frame_width : size.width;
  const double height = region.frame_height > 0 ? region.frame_height : size.height;
  return cv::Rect2d(cv::Point2d(region.left / width, region.top / height),
                    cv::Point2d(region.right / width, region.bottom / height)) &
         cv::Rect2d(0, 0, 1, 1);
}

void orient(Picture& picture, int orientation) {
  picture.pixels = oriented(picture.pixels, orientation);
  if (orientation < 5) return;
  std::swap(picture.extent.width, picture.extent.height);
  std::swap(picture.full_size.width, picture.full_size.height);
}

Picture cropped(const Picture& picture, const Region& region) {
  const cv::Size size = picture.pixels.size();
  const cv::Rect2d fractions = region_fractions(region, size);
  const cv::Rect box(cv::Point(cvRound(fractions.x * size.width), cvRound(fractions.y * size.height)),
                     cv::Point(cvRound(fractions.br().x * size.width), cvRound(fractions.br().y * size.height)));
  if (box.empty()) fail("the box is empty, or outside its {} x {} image", size.width, size.height);
  return Picture(picture.pixels(box));
}

Picture shown(const Raster& raster, Display& display, const std::optional<Region>& region) {
  Picture picture(display.rgb(raster));
  if (raster.reduction > 1) {
    picture.full_size = raster.full_size;
    picture.extent = cv::Size2d(raster.full_size) / static_cast<double>(raster.reduction);
  }

  // A box file that states the unturned size was drawn on the stored pixels, by a tool that ignores EXIF.
  const cv::Size stored = picture.full_size;
  const bool drawn_unturned = region && raster.orientation >= 5 && stored.width != stored.height &&
                              cv::Size2d(region->frame_width, region->frame_height) == cv::Size2d(stored);
  if (drawn_unturned) picture = cropped(picture, *region);
  orient(picture, raster.orientation);
  return region && !drawn_unturned ? cropped(picture, *region) : picture;
}

std::vector<LazyRaster> pages_of(std::string_view bytes, const ImageRequest& request) {
  if (bytes.empty()) fail("empty file");
  if (bytes.size() > INT_MAX) fail("over the limit of 2 GB for an image file");
  return picture_reader_for(bytes)(bytes, request.region ? 0 : request.least_side);
}

Display display_for(const std::vector<LazyRaster>& pages, const ImageRequest& request) {
  if (pages.size() == 1) return Display(request.range);
  return Display(request.range, [&pages](const RasterVisitor& visit) { std::ranges::for_each(pages, visit); });
}

cv::Mat copy_of_pixels(const PixelBuffer& buffer) {
  if (buffer.data == nullptr || buffer.width <= 0 || buffer.height <= 0) fail("the picture has no pixels");
  if (!contains(std::array{1, 3, 4}, buffer.channels)) {
    fail("the picture has {} channels, but must have 1 (grey), 3 (RGB) or 4 (RGBA)", buffer.channels);
  }
  check_pixels(buffer.width, buffer.height);

  const std::ptrdiff_t packed_bytes = std::ptrdiff_t{buffer.width} * buffer.channels;
  const std::ptrdiff_t stride = buffer.row_bytes == 0 ? packed_bytes : buffer.row_bytes;
  if (std::abs(stride) < packed_bytes) {
    fail("row_bytes is {}, but a row of this picture takes {} bytes", buffer.row_bytes, packed_bytes);
  }

  cv::Mat copy(buffer.height, buffer.width, CV_8UC(buffer.channels));
  for (int row = 0; row < buffer.height; ++row)
    std::copy_n(buffer.data + row * stride, packed_bytes, copy.ptr(row));
  return copy;
}

}  // namespace

Raster decode_raster(std::string_view bytes) { return pages_of(bytes, {})[0](); }

Picture decode_image(std::string_view bytes, const ImageRequest& request) {
  const std::vector<LazyRaster> pages = pages_of(bytes, request);
  Display display = display_for(pages, request);
  return shown(pages[pages.size() / 2](), display, request.region);
}

void for_each_page(std::string_view bytes, const ImageRequest& request,
                   const std::function<void(const Picture&)>& visit) {
  const std::vector<LazyRaster> pages = pages_of(bytes, request);
  Display display = display_for(pages, request);
  for (const LazyRaster& page : pages) visit(shown(page(), display, request.region));
}

Picture picture_from_pixels(const PixelBuffer& buffer, const ImageRequest& request) {
  Display display(request.range);
  return shown(raster_from_channels(copy_of_pixels(buffer), range_of_bits(8).high), display, request.region);
}

cv::Mat resized(const cv::Mat& image, cv::Size size) {
  if (size == image.size()) return image;
  cv::Mat result;
  cv::resize(image, result, size, 0, 0, size.area() < image.size().area() ? cv::INTER_AREA : cv::INTER_LINEAR);
  return result;
}

cv::Size scaled_size(cv::Size size, double factor, int least, int most) {
  const auto side = [&](int length) { return cvRound(std::clamp<double>(length * factor, least, most)); };
  return {side(size.width), side(size.height)};
}

void write_image(const fs::path& path, const cv::Mat& rgb) {
  cv::Mat bgr;
  cv::cvtColor(rgb, bgr, cv::COLOR_RGB2BGR);
  std::vector<uchar> bytes;
  cv::imencode(path.extension().string(), bgr, bytes);
  write_file(path, bytes_of(bytes.data(), bytes.size()));
}

}  // namespace lupi
