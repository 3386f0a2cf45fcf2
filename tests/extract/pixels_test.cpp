#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "extract/descriptors/bag_of_words.h"
#include "extract/media/image.h"
#include "extract/media/pictures.h"
#include "tests/support.h"

namespace lupi {
namespace {

PixelBuffer buffer_over(const cv::Mat& pixels) {
  return {.data = pixels.data,
          .width = pixels.cols,
          .height = pixels.rows,
          .channels = pixels.channels(),
          .row_bytes = static_cast<std::ptrdiff_t>(pixels.step[0])};
}

std::string png_of(const cv::Mat& pixels) {
  cv::Mat stored = pixels.clone();
  if (pixels.channels() == 3) cv::cvtColor(pixels, stored, cv::COLOR_RGB2BGR);
  if (pixels.channels() == 4) cv::cvtColor(pixels, stored, cv::COLOR_RGBA2BGRA);
  std::vector<uchar> bytes;
  cv::imencode(".png", stored, bytes);
  return {bytes.begin(), bytes.end()};
}

/// Every extractor gets its images through for_each_picture.
cv::Mat only_picture(const Input& input) {
  cv::Mat pixels;
  for_each_picture(input, {}, 0, [&](const Picture& picture) { pixels = picture.pixels.clone(); });
  return pixels;
}

}  // namespace

TEST_CASE("a picture in memory is read as its PNG file is") {
  const int channels = GENERATE(1, 3, 4);
  const int levels = GENERATE(3, 256);  // With few levels it is a mask of labels, which is stretched.
  const std::optional<Region> region =
      GENERATE(std::optional<Region>(), Region{.left = 4, .top = 2, .right = 44, .bottom = 38});
  CAPTURE(channels, levels);

  cv::Mat blocks(8, 10, CV_8UC(channels));
  cv::RNG(1).fill(blocks, cv::RNG::UNIFORM, 0, levels);
  cv::Mat wider;
  cv::resize(blocks, wider, {80, 64}, 0, 0, cv::INTER_NEAREST);
  const cv::Mat pixels = wider.colRange(3, 70);  // There are gaps between its rows.

  const ScratchFolder folder;
  const std::string png = png_of(pixels);
  write_file(folder.path() / "a.png", png);
  const Input on_disk{.files = {folder.path() / "a.png"}, .region = region};
  const Input as_pixels{.region = region, .pixels = buffer_over(pixels)};
  const Input as_bytes{.region = region, .encoded = png};
  CHECK(cv::norm(only_picture(as_pixels), only_picture(on_disk)) == 0);
  CHECK(cv::norm(only_picture(as_bytes), only_picture(on_disk)) == 0);

  const Recipe recipe = parse_recipe("dsift:words=8");
  const auto vocabulary = std::make_shared<Vocabulary>(learn_vocabularies(recipe, {&on_disk}, [] {})[0]);
  const auto extractor = make_extractor(recipe[0], {.vocabulary = vocabulary});
  const std::vector<Outcome> outcomes =
      extractor->extract(std::vector<Job>{{extractor.get(), &on_disk}, {extractor.get(), &as_pixels}});
  REQUIRE(outcomes[1].rows.rows() == 1);
  CHECK(outcomes[1].rows == outcomes[0].rows);
}

TEST_CASE("pixels may be packed or stored from the bottom up, and impossible shapes are refused") {
  const std::array<std::uint8_t, 6> bytes{200, 10, 30, 40, 250, 60};
  const cv::Mat packed = only_picture({.pixels = PixelBuffer{.data = bytes.data(), .width = 1, .height = 2}});
  CHECK(packed.at<cv::Vec3b>(1) == cv::Vec3b(40, 250, 60));
  const cv::Mat upturned =
      only_picture({.pixels = PixelBuffer{.data = &bytes[3], .width = 1, .height = 2, .row_bytes = -3}});
  CHECK(upturned.at<cv::Vec3b>(1) == cv::Vec3b(200, 10, 30));

  CHECK_THROWS_WITH(picture_from_pixels({}), ContainsSubstring("no pixels"));
  CHECK_THROWS_WITH(picture_from_pixels({.data = bytes.data(), .width = 1, .height = 1, .channels = 2}),
                    ContainsSubstring("2 channels"));
  CHECK_THROWS_WITH(picture_from_pixels({.data = bytes.data(), .width = 2, .height = 1, .row_bytes = 3}),
                    ContainsSubstring("takes 6 bytes"));
}

}  // namespace lupi
