#include "extract/media/network_input.h"

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/matrix.h"

namespace lupi {
namespace {

/// The source pixels that make one resized pixel.
struct Taps {
  int first = 0;
  Eigen::ArrayXf weights;
};

/// How far from its centre a filter has any weight, in pixels.
double filter_radius(Preprocessing::Filter filter) { return filter == Preprocessing::Filter::bilinear ? 1 : 2; }

/// A triangle, or Keys's cubic with a = -0.5.
double filter_weight(Preprocessing::Filter filter, double x) {
  x = std::abs(x);
  if (filter == Preprocessing::Filter::bilinear) return std::max(0.0, 1 - x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/// Pillow's taps along one axis, for the pixels that survive the crop. The filter widens as the image shrinks.
/// The axis has `pixels` decoded pixels, of which the picture covers `extent`, and is resized to `resized_length`.
/// A JPEG decoded at 1 / `reduction` of its size is blurred by a box that wide, which the taps undo.
std::vector<Taps> crop_taps(int pixels, double extent, double resized_length, double reduction,
                            const Preprocessing& steps) {
  const double margin = (resized_length - steps.crop) / 2;
  const double offset = steps.offset_rounds_to_even ? std::nearbyint(margin) : std::floor(margin);
  const double scale = extent / resized_length;
  const double stretch = std::max(scale, 1.0);

  // A box of variance v is undone, to second order, by subtracting v / 2 times the second derivative. Here
  // v = (1 - 1 / reduction^2) / 12, and the second difference reaches one pixel further.
  const double sharpening = (1 - 1 / (reduction * reduction)) / 24;
  const double reach = stretch * filter_radius(steps.filter) + (reduction > 1 ? 1 : 0);

  std::vector<Taps> all(steps.crop);
  for (int i = 0; i < steps.crop; ++i) {
    const double centre = (offset + i + 0.5) * scale;
    Taps& taps = all[i];
    taps.first = std::max(0, cvFloor(centre - reach + 0.5));
    taps.weights.resize(std::min(pixels, cvFloor(centre + reach + 0.5)) - taps.first);
    for (int k = 0; k < taps.weights.size(); ++k) {
      const auto at = [&](int shift) {
        return filter_weight(steps.filter, (taps.first + k + shift + 0.5 - centre) / stretch);
      };
      taps.weights[k] = static_cast<float>(at(0) + sharpening * (2 * at(0) - at(-1) - at(1)));
    }
    taps.weights /= taps.weights.sum();
  }
  return all;
}

/// Resamples the rows of an 8-bit image, rounding back to 8 bits as Pillow does after each axis.
cv::Mat resample_rows(const cv::Mat& image, const std::vector<Taps>& all) {
  constexpr float kRoundHalvesUp = 1e-3F;  // OpenCV would round them to even.
  const int width = 3 * image.cols;
  cv::Mat result(static_cast<int>(all.size()), image.cols, CV_8UC3);
  cv::Mat sums(1, image.cols, CV_32FC3);
  auto* __restrict const sum = sums.ptr<float>();

  for (int y = 0; y < result.rows; ++y) {
    std::fill_n(sum, width, kRoundHalvesUp);
    for (int k = 0; k < all[y].weights.size(); ++k) {
      const float weight = all[y].weights[k];
      const uchar* const row = image.ptr(all[y].first + k);
#pragma omp simd
      for (int x = 0; x < width; ++x) sum[x] += weight * static_cast<float>(row[x]);
    }
    sums.convertTo(result.row(y), CV_8U);
  }
  return result;
}

/// The source pixels that any of the taps read.
cv::Range range_read_by(const std::vector<Taps>& all) {
  return {all.front().first, all.back().first + static_cast<int>(all.back().weights.size())};
}

cv::Mat resize_like_pillow(const Picture& picture, const Preprocessing& steps) {
  const double shorter = std::min(picture.full_size.width, picture.full_size.height);
  const auto resized_length = [&](double length) {
    return steps.squashes ? steps.resize : std::floor(steps.resize * length / shorter);
  };
  const double reduction = picture.full_size.width / picture.extent.width;
  std::vector<Taps> across = crop_taps(picture.pixels.cols, picture.extent.width,
                                       resized_length(picture.full_size.width), reduction, steps);
  std::vector<Taps> down = crop_taps(picture.pixels.rows, picture.extent.height,
                                     resized_length(picture.full_size.height), reduction, steps);

  const cv::Range rows = range_read_by(down);
  const cv::Range columns = range_read_by(across);
  const cv::Mat source = picture.pixels(rows, columns);
  for (Taps& taps : down) taps.first -= rows.start;
  for (Taps& taps : across) taps.first -= columns.start;

  // Pillow resizes across first. Transposing lets one function serve both axes.
  const cv::Mat narrowed = resample_rows(source.t(), across).t();
  return resample_rows(narrowed, down);
}

cv::Mat resize_like_caffe(const Picture& picture, const Preprocessing& steps) {
  cv::Mat warped;
  cv::resize(picture.pixels, warped, {steps.resize, steps.resize});
  const int offset = (steps.resize - steps.crop) / 2;
  return warped({offset, offset, steps.crop, steps.crop});
}

}  // namespace

void append_network_input(const Picture& picture, const Preprocessing& steps, std::vector<float>& batch) {
  const cv::Mat crop = steps.filter == Preprocessing::Filter::warp ? resize_like_caffe(picture, steps)
                                                                   : resize_like_pillow(picture, steps);

  std::size_t at = batch.size();
  batch.resize(at + 3 * crop.total());
  for (int y = 0; y < crop.rows; ++y) {
    for (const cv::Vec3b& pixel : std::span(crop.ptr<cv::Vec3b>(y), crop.cols)) {
      for (int c = 0; c < 3; ++c) {
        const auto value = static_cast<float>(pixel[steps.bgr ? 2 - c : c]);
        batch[at + c] = (value - steps.mean[c]) / steps.deviation[c];
      }
      at += 3;
    }
  }
}

}  // namespace lupi
