extern "C" {
#include <vl/dsift.h>
}

#include <opencv2/imgproc.hpp>

#include "extract/descriptors/encoder.h"
#include "extract/descriptors/types.h"
#include "extract/media/image.h"
#include "extract/media/pictures.h"
#include "extract/media/value_range.h"

namespace lupi {
namespace {

constexpr Index kSiftWidth = 128;
constexpr double kLeastContrast = 0.005;

/// VLFeat's dense SIFT with a flat window, on the image blurred by a sixth of the bin size.
class DenseSift final : public LocalDescriptor {
 public:
  explicit DenseSift(Options options)
      : options_(std::move(options)), pictures_(parse_options<PictureOptions>(options_)) {}

  Index width() const override { return kSiftWidth; }

  void describe(const Input& input, std::span<const Request> requests) const override {
    DescriptorSink& sink = *requests[0].second;
    const int most = options_.integer("size");
    const int least = 4 * bin_size(options_.integer("scales") - 1);
    for_each_picture(input, pictures_, most, [&](const Picture& picture) {
      cv::Mat grey;
      cv::cvtColor(picture.pixels, grey, cv::COLOR_RGB2GRAY);
      const double factor = std::min(1.0, static_cast<double>(most) / std::max(grey.cols, grey.rows));
      resized(grey, scaled_size(grey.size(), factor, least, std::max(least, most)))
          .convertTo(grey, CV_32F, 1.0 / 255);
      for (int scale = 0; scale < options_.integer("scales"); ++scale) describe_scale(grey, bin_size(scale), sink);
      sink.end_sample();
    });
  }

 private:
  int bin_size(int scale) const { return options_.integer("bin") * (2 + scale) / 2; }

  void describe_scale(const cv::Mat& grey, int bin, DescriptorSink& sink) const {
    cv::Mat blurred;
    cv::GaussianBlur(grey, blurred, {}, bin / 6.0, 0, cv::BORDER_REPLICATE);
    const std::unique_ptr<VlDsiftFilter, decltype(&vl_dsift_delete)> filter(
        vl_dsift_new_basic(grey.cols, grey.rows, options_.integer("step"), bin), vl_dsift_delete);
    vl_dsift_set_flat_window(filter.get(), VL_TRUE);
    vl_dsift_process(filter.get(), blurred.ptr<float>());

    const Index count = vl_dsift_get_keypoint_num(filter.get());
    const VlDsiftKeypoint* const keypoints = vl_dsift_get_keypoints(filter.get());
    Features descriptors = Eigen::Map<const Features>(vl_dsift_get_descriptors(filter.get()), count, kSiftWidth);
    Features positions(count, 2);
    for (Index i = 0; i < count; ++i) {
      if (keypoints[i].norm < kLeastContrast) descriptors.row(i).setZero();
      positions(i, 0) = static_cast<float>(keypoints[i].x / grey.cols);
      positions(i, 1) = static_cast<float>(keypoints[i].y / grey.rows);
    }
    sink.add(descriptors, positions);
  }

  Options options_;
  PictureOptions pictures_;
};

}  // namespace

ExtractorType dsift_type() {
  const OptionList own{Option::integer("step", "4", 1, 64, "Pixels between descriptors"),
                       Option::integer("bin", "4", 2, 32, "Pixels in a spatial bin, at the first scale"),
                       Option::integer("scales", "1", 1, 6, "Scales; each adds half of the first bin size"),
                       Option::integer("size", "320", 32, 4096, "Larger pictures shrink to this longer side")};
  return {.name = "dsift",
          .help = "A bag of dense SIFT words",
          .version = 2,
          .reads = {InputKind::image, InputKind::video, InputKind::mesh},
          .options = encoding_options(1) + own + declared_options<PictureOptions>(),
          .make_descriptor = [](const RecipePart& part) -> std::unique_ptr<LocalDescriptor> {
            return std::make_unique<DenseSift>(part.options);
          }};
}

}  // namespace lupi
