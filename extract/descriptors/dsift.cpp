extern "C" {
#include <vl/dsift.h>
}

#include <opencv2/imgproc.hpp>

#include "extract/descriptors/encoder.h"
#include "extract/descriptors/local_descriptor.h"
#include "extract/media/image.h"
#include "extract/media/pictures.h"

namespace lupi {
namespace {

constexpr int kSiftBinsAcross = 4;
constexpr Index kSiftWidth = 128;  // 4 x 4 spatial bins, with 8 directions each.

// Both are as in VLFeat's vl_phow. A patch of less contrast is only noise once it is normalised, so it is zeroed.
constexpr double kLeastSiftContrast = 0.005;
constexpr double kBinSizeOverBlur = 6;

struct SiftOptions {
  int step = 4;
  int bin = 4;
  int scales = 1;
  int longest_side = 320;
  PictureOptions pictures{};

  void declare(OptionTable& table) {
    table.integer(step, "step", {.least = 1, .most = 64}, "Pixels between descriptors");
    table.integer(bin, "bin", {.least = 2, .most = 32}, "Pixels in a spatial bin, at the first scale");
    table.integer(scales, "scales", {.least = 1, .most = 6}, "Scales; each adds half of the first bin size");
    table.integer(longest_side, "size", {.least = 32, .most = 4096}, "Larger pictures shrink to this longer side");
    pictures.declare(table);
  }
};

/// VLFeat's dense SIFT with a flat window, on the image blurred by a sixth of the bin size.
class DenseSift final : public LocalDescriptor {
 public:
  explicit DenseSift(SiftOptions options) : options_(std::move(options)) {}

  Index width() const override { return kSiftWidth; }

  void describe(const Input& input, std::span<const Request> requests) const override {
    DescriptorSink& sink = *requests[0].sink;
    for_each_picture(input, options_.pictures, options_.longest_side, [&](const Picture& picture) {
      const cv::Mat grey = working_image(picture);
      for (int scale = 0; scale < options_.scales; ++scale) describe_scale(grey, bin_size(scale), sink);
      sink.end_sample();
    });
  }

 private:
  int bin_size(int scale) const { return options_.bin * (2 + scale) / 2; }

  /// Grey levels from 0 to 1, shrunk to the longest side, but with room for one descriptor of the largest scale.
  cv::Mat working_image(const Picture& picture) const {
    cv::Mat grey;
    cv::cvtColor(picture.pixels, grey, cv::COLOR_RGB2GRAY);

    const int least = kSiftBinsAcross * bin_size(options_.scales - 1);
    const int most = options_.longest_side;
    const double factor = std::min(1.0, static_cast<double>(most) / std::max(grey.cols, grey.rows));
    const cv::Size size = scaled_size(grey.size(), factor, least, std::max(least, most));

    cv::Mat levels;
    resized(grey, size).convertTo(levels, CV_32F, 1.0 / 255);
    return levels;
  }

  void describe_scale(const cv::Mat& grey, int bin, DescriptorSink& sink) const {
    cv::Mat blurred;
    cv::GaussianBlur(grey, blurred, {}, bin / kBinSizeOverBlur, 0, cv::BORDER_REPLICATE);

    const std::unique_ptr<VlDsiftFilter, decltype(&vl_dsift_delete)> filter(
        vl_dsift_new_basic(grey.cols, grey.rows, options_.step, bin), vl_dsift_delete);
    vl_dsift_set_flat_window(filter.get(), VL_TRUE);
    vl_dsift_process(filter.get(), blurred.ptr<float>());

    const Index count = vl_dsift_get_keypoint_num(filter.get());
    const VlDsiftKeypoint* const keypoints = vl_dsift_get_keypoints(filter.get());
    Features descriptors = Eigen::Map<const Features>(vl_dsift_get_descriptors(filter.get()), count, kSiftWidth);
    Features positions(count, 2);
    for (Index i = 0; i < count; ++i) {
      if (keypoints[i].norm < kLeastSiftContrast) descriptors.row(i).setZero();
      positions(i, 0) = static_cast<float>(keypoints[i].x / grey.cols);
      positions(i, 1) = static_cast<float>(keypoints[i].y / grey.rows);
    }
    sink.add(descriptors, positions);
  }

  SiftOptions options_;
};

std::unique_ptr<LocalDescriptor> make_dense_sift(const RecipePart& part) {
  return std::make_unique<DenseSift>(parse_options<SiftOptions>(part.options));
}

}  // namespace

extern ExtractorType dsift_type() {
  return {.name = "dsift",
          .help = "A bag of dense SIFT words",
          .version = 2,
          .reads = {InputKind::image, InputKind::video, InputKind::mesh},
          .options = declared_options<EncodingOptions>() + declared_options<SiftOptions>(),
          .make_descriptor = make_dense_sift};
}

}  // namespace lupi
