extern "C" {
#include <vl/kmeans.h>
}

#include <opencv2/imgproc.hpp>

#include "extract/descriptors/encoder.h"
#include "extract/descriptors/local_descriptor.h"
#include "extract/media/image.h"
#include "tests/support.h"

namespace lupi {
namespace {

/// The votes of all descriptors, by bin.
class BinTotals final : public DescriptorSink {
 public:
  explicit BinTotals(Index bins) : totals(Eigen::RowVectorXf::Zero(bins)) {}

  void add(const Features& descriptors, const Features& /*positions*/) override {
    totals += Eigen::Map<const Features>(descriptors.data(), descriptors.size() / totals.size(), totals.size())
                  .cwiseAbs2()
                  .colwise()
                  .sum();
  }
  void end_sample() override { totals /= totals.sum(); }

  Eigen::RowVectorXf totals;
};

Eigen::RowVectorXf hof_bins(const std::string& recipe, cv::Point velocity, int frames) {
  cv::Mat pattern(240, 240, CV_8UC3);
  cv::RNG(1).fill(pattern, cv::RNG::UNIFORM, 0, 255);
  cv::GaussianBlur(pattern, pattern, {}, 2);
  cv::normalize(pattern, pattern, 0, 255, cv::NORM_MINMAX);
  const ScratchFolder folder;
  Input input{.kind = InputKind::video, .frame_files = true};
  for (int t = 0; t < frames; ++t) {
    write_image(input.files.emplace_back(folder.path() / fmt::format("{}.png", t)),
                pattern(cv::Rect(cv::Point(60, 60) - t * velocity, cv::Size(120, 120))));
  }
  const RecipePart part = parse_recipe(recipe)[0];
  const auto descriptor = part.type->make_descriptor(part);
  BinTotals sink(9);
  descriptor->describe(input, std::vector<LocalDescriptor::Request>{{descriptor.get(), &sink}});
  return sink.totals;
}

}  // namespace

TEST_CASE("a pattern that moves in a known direction fills the matching HOF bin") {
  const std::string recipe = GENERATE("hof", "hof:flow=farneback");
  const auto [bin, x, y] =
      GENERATE(table<int, int, int>({{0, 2, 0}, {1, 2, 2}, {2, 0, 2}, {4, -2, 0}, {7, 2, -2}, {8, 0, 0}}));
  CAPTURE(recipe, bin);
  CHECK(hof_bins(recipe, {x, y}, 11)[bin] > 0.85);
}

TEST_CASE("a clip of one frame is all stillness, and one of two already moves") {
  CHECK(hof_bins("hof", {2, 0}, 1)[8] == Approx(1));
  CHECK(hof_bins("hof", {2, 0}, 2)[0] > 0.85);
}

TEST_CASE("assignment by matrix product agrees with VLFeat's, and k-means is as good as its Elkan") {
  Random random(0);
  const Features points = normal_matrix(3000, 16, random).cast<float>();
  const std::unique_ptr<VlKMeans, decltype(&vl_kmeans_delete)> peer(vl_kmeans_new(VL_TYPE_FLOAT, VlDistanceL2),
                                                                    vl_kmeans_delete);
  vl_kmeans_set_algorithm(peer.get(), VlKMeansElkan);
  const double peer_energy = vl_kmeans_cluster(peer.get(), points.data(), 16, 3000, 21);

  const Features centres = kmeans(points, 21, 0);
  vl_kmeans_set_centers(peer.get(), centres.data(), 16, 21);
  std::vector<vl_uint32> expected(3000);
  Eigen::VectorXf distances(3000);
  vl_kmeans_quantize(peer.get(), expected.data(), distances.data(), points.data(), 3000);
  CHECK(Quantiser(centres)(points) == Indices(expected.begin(), expected.end()));
  CHECK(distances.sum() < 1.01 * peer_energy);
}

TEST_CASE("encodings do not depend on how descriptors are batched, and a pyramid's cells add up") {
  using Kind = EncodingOptions::Kind;
  const EncodingOptions options{
      .words = 4, .kind = GENERATE(Kind::histogram, Kind::vlad, Kind::fisher), .pyramid_levels = 2};
  Random random(0);
  const Features descriptors = normal_matrix(400, 8, random).cast<float>();
  const Features positions = Features::NullaryExpr(400, 2, [&] { return static_cast<float>(random.uniform()); });
  const Encoding encoding(std::make_shared<Vocabulary>(fit_vocabulary(descriptors, options)), options);
  Matrix whole;
  Matrix parts;
  encoding.accumulate(descriptors.topRows(150), positions.topRows(150), whole);
  encoding.accumulate(descriptors.topRows(50), positions.topRows(50), parts);
  encoding.accumulate(descriptors.middleRows(50, 100), positions.middleRows(50, 100), parts);
  CHECK(whole.norm() > 1);
  CHECK(whole.isApprox(parts, 1e-4));
  CHECK(whole.row(0).isApprox(whole.bottomRows(4).colwise().sum(), 1e-6));
  CHECK(encoding.finish(whole).size() == encoding.block().width);
}

}  // namespace lupi
