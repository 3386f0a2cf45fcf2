#include "extract/media/image.h"

#include <turbojpeg.h>

#include <mutex>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "extract/extractor.h"
#include "extract/media/image_metadata.h"

namespace lupi {
namespace {

void check_pixels(int width, int height) {
  if (static_cast<double>(width) * height > kMaxPixels) {
    fail("{} x {} pixels is over the limit of {} megapixels", width, height, kMaxPixels / 1e6);
  }
}

/// OpenCV allocates its result between reading the header and decoding, which is the one place to refuse it. It
/// swallows an allocator's exception and tries the default one, so this must be the default.
class LimitingAllocator final : public cv::MatAllocator {
 public:
  /// While this thread is decoding, the size that was last asked for.
  static inline thread_local std::optional<cv::Size> requested;

  cv::UMatData* allocate(int axes, const int* sizes, int type, void* data, std::size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    if (requested && axes == 2) {
      requested.emplace(sizes[1], sizes[0]);
      check_pixels(sizes[1], sizes[0]);
    }
    return cv::Mat::getStdAllocator()->allocate(axes, sizes, type, data, steps, access, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(data, access, usage);
  }
  void deallocate(cv::UMatData* data) const override { cv::Mat::getStdAllocator()->deallocate(data); }
};

cv::Mat decode_within_limit(std::string_view bytes) {
  static LimitingAllocator limiter;
  static std::once_flag installed;
  std::call_once(installed, [] { cv::Mat::setDefaultAllocator(&limiter); });
  LimitingAllocator::requested.emplace();
  cv::Mat image;
  problem_of([&] {
    image = cv::imdecode({reinterpret_cast<const uchar*>(bytes.data()), static_cast<int>(bytes.size())},
                         cv::IMREAD_UNCHANGED);
  });
  const cv::Size size = std::exchange(LimitingAllocator::requested, std::nullopt).value_or(cv::Size());
  check_pixels(size.width, size.height);
  if (image.empty()) fail("not an image that can be decoded, or truncated");
  return image;
}

/// The region as shares of the picture's width and height.
cv::Rect2d region_shares(const Region& region, cv::Size size) {
  const double width = region.frame_width > 0 ? region.frame_width : size.width;
  const double height = region.frame_height > 0 ? region.frame_height : size.height;
  return cv::Rect2d(cv::Point2d(region.left / width, region.top / height),
                    cv::Point2d(region.right / width, region.bottom / height)) &
         cv::Rect2d(0, 0, 1, 1);
}

Picture decode_jpeg(std::string_view bytes, const ImageRequest& request) {
  const std::unique_ptr<void, decltype(&tj3Destroy)> owner(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  void* const decoder = owner.get();
  const auto* const data = reinterpret_cast<const unsigned char*>(bytes.data());
  const auto check = [&](int status) {
    if (status == 0) return;
    // libjpeg only warns of missing data, and fills it in with grey. Its other warnings are harmless.
    const std::string_view message = tj3GetErrorStr(decoder);
    if (message.find("remature end") != std::string_view::npos) fail("truncated JPEG");
    if (tj3GetErrorCode(decoder) == TJERR_FATAL) fail("damaged JPEG: {}", message);
  };
  tj3Set(decoder, TJPARAM_SCANLIMIT, 500);
  check(tj3DecompressHeader(decoder, data, bytes.size()));
  const cv::Size size(tj3Get(decoder, TJPARAM_JPEGWIDTH), tj3Get(decoder, TJPARAM_JPEGHEIGHT));
  if (size.empty()) fail("truncated JPEG");
  check_pixels(size.width, size.height);

  int divisor = 1;
  while (!request.region && request.least_side > 0 && divisor < 8 &&
         std::min(size.width, size.height) >= 2 * divisor * request.least_side) {
    divisor *= 2;
  }
  check(tj3SetScalingFactor(decoder, {1, divisor}));
  const int space = tj3Get(decoder, TJPARAM_COLORSPACE);
  const bool inks = space == TJCS_CMYK || space == TJCS_YCCK;
  cv::Mat pixels((size.height + divisor - 1) / divisor, (size.width + divisor - 1) / divisor,
                 inks ? CV_8UC4 : CV_8UC3);
  check(tj3Decompress8(decoder, data, bytes.size(), pixels.data, 0, inks ? TJPF_CMYK : TJPF_RGB));
  if (inks) {  // Stored inverted, as Adobe does.
    std::vector<cv::Mat> planes;
    cv::split(pixels, planes);
    for (int i = 0; i < 3; ++i) cv::multiply(planes[i], planes[3], planes[i], 1.0 / 255);
    cv::merge(planes.data(), 3, pixels);
  }
  Picture picture(pixels);
  picture.full_size = size;
  picture.extent = cv::Size2d(size) / static_cast<double>(divisor);
  return picture;
}

cv::Mat composite_on_white(const cv::Mat& image) {
  std::vector<cv::Mat> planes;
  cv::split(image, planes);
  for (std::size_t i = 0; i + 1 < planes.size(); ++i) {
    cv::multiply(~planes[i], planes.back(), planes[i], 1.0 / 255);
    planes[i] = ~planes[i];
  }
  cv::Mat opaque;
  cv::merge(planes.data(), planes.size() - 1, opaque);
  return opaque;
}

Picture decode_other(std::string_view bytes, const ImageMetadata& metadata, bool keep_depth) {
  cv::Mat image = decode_within_limit(bytes);
  if (keep_depth && image.type() == CV_16UC1) return Picture(image);

  const bool sixteen_bits = image.depth() == CV_16U || image.depth() == CV_16S;
  if (metadata.transparent_grey && image.channels() == 1) {
    image.setTo(sixteen_bits ? 65535 : 255, image == *metadata.transparent_grey);
  }
  if (image.depth() != CV_8U) image.convertTo(image, CV_8U, sixteen_bits ? 1.0 / 257 : 255);
  if (image.channels() % 2 == 0) image = composite_on_white(image);
  cv::Mat rgb;
  cv::cvtColor(image, rgb, image.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_BGR2RGB);
  return Picture(rgb);
}

void orient(Picture& picture, int orientation) {
  if (orientation >= 5) {
    picture.pixels = picture.pixels.t();
    std::swap(picture.extent.width, picture.extent.height);
    std::swap(picture.full_size.width, picture.full_size.height);
  }
  const int code = (orientation - 1) % 4;  // None, left to right, both, top to bottom.
  if (code != 0) cv::flip(picture.pixels, picture.pixels, code == 1 ? 1 : code - 3);
}

Picture cropped(const Picture& picture, const Region& region) {
  const cv::Size size = picture.pixels.size();
  const cv::Rect2d shares = region_shares(region, size);
  const cv::Rect box(cv::Point(cvRound(shares.x * size.width), cvRound(shares.y * size.height)),
                     cv::Point(cvRound(shares.br().x * size.width), cvRound(shares.br().y * size.height)));
  if (box.empty()) fail("the box is empty, or outside its {} x {} image", size.width, size.height);
  return Picture(picture.pixels(box));
}

}  // namespace

Picture decode_image(std::string_view bytes, const ImageRequest& request) {
  if (bytes.empty()) fail("empty file");
  if (bytes.size() > INT_MAX) fail("over the limit of 2 GB for an image file");
  const ImageMetadata metadata = read_image_metadata(bytes);
  Picture picture =
      is_jpeg(bytes) ? decode_jpeg(bytes, request) : decode_other(bytes, metadata, request.keep_depth);

  // A box file that states the unturned size was drawn on the stored pixels, by a tool that ignores EXIF.
  const cv::Size stored = picture.full_size;
  const bool drawn_unturned =
      request.region && metadata.orientation >= 5 && stored.width != stored.height &&
      cv::Size2d(request.region->frame_width, request.region->frame_height) == cv::Size2d(stored);
  if (request.region && drawn_unturned) picture = cropped(picture, *request.region);
  orient(picture, metadata.orientation);
  return request.region && !drawn_unturned ? cropped(picture, *request.region) : picture;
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
