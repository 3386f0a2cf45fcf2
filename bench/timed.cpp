// The parts of the benchmarks that need C++: lupi's solvers on their own, and the VLFeat peers.
//
// usage: lupi_bench WORK INPUT THREADS [OUTPUT]. It prints the seconds that the work took, and a value to compare.

extern "C" {
#include <vl/dsift.h>
#include <vl/imopv.h>
#include <vl/kmeans.h>
}

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/json.h"
#include "core/parallel.h"
#include "extract/descriptors/kmeans.h"
#include "extract/tables/array.h"
#include "learn/methods/paired_hinge.h"
#include "learn/solvers/bottleneck.h"
#include "learn/solvers/divergence.h"
#include "pipeline/cache/store.h"
#include "pipeline/features/copies/copy_sets.h"
#include "pipeline/features/vocabulary_file.h"
#include "pipeline/stopwatch.h"

namespace lupi {
namespace {

using KMeans = std::unique_ptr<VlKMeans, decltype(&vl_kmeans_delete)>;
KMeans new_kmeans() { return {vl_kmeans_new(VL_TYPE_FLOAT, VlDistanceL2), vl_kmeans_delete}; }

/// Dense SIFT words as VLFeat's own examples compute them, with lupi's default settings.
Eigen::RowVectorXf plain_words(const fs::path& file, VlKMeans* words) {
  cv::Mat grey;
  cv::cvtColor(cv::imread(file.string()), grey, cv::COLOR_BGR2GRAY);
  grey.convertTo(grey, CV_32F, 1.0 / 255);
  cv::Mat blurred(grey.size(), CV_32F);
  vl_imsmooth_f(blurred.ptr<float>(), grey.cols, grey.ptr<float>(), grey.cols, grey.rows, grey.cols, 4 / 6.0,
                4 / 6.0);
  const std::unique_ptr<VlDsiftFilter, decltype(&vl_dsift_delete)> filter(
      vl_dsift_new_basic(grey.cols, grey.rows, 4, 4), vl_dsift_delete);
  vl_dsift_set_flat_window(filter.get(), VL_TRUE);
  vl_dsift_process(filter.get(), blurred.ptr<float>());
  const int count = vl_dsift_get_keypoint_num(filter.get());
  Features descriptors = Eigen::Map<const Features>(vl_dsift_get_descriptors(filter.get()), count, 128);
  for (int i = 0; i < count; ++i) {
    if (vl_dsift_get_keypoints(filter.get())[i].norm < 0.005) descriptors.row(i).setZero();
  }
  std::vector<vl_uint32> nearest(count);
  vl_kmeans_quantize(words, nearest.data(), nullptr, descriptors.data(), count);
  Eigen::RowVectorXf histogram = Eigen::RowVectorXf::Zero(static_cast<Index>(vl_kmeans_get_num_centers(words)));
  for (const vl_uint32 word : nearest) histogram[word] += 1.0F / static_cast<float>(count);
  return histogram;
}

/// `list` names a vocabulary, then an image on each line.
void plain_dsift(const fs::path& list, const fs::path& output) {
  const Strings lines = split(trim(read_text(list)), '\n');
  const Features centres = read_vocabulary(lines[0])->centres;
  const KMeans words = new_kmeans();
  vl_kmeans_set_centers(words.get(), centres.data(), centres.cols(), centres.rows());
  Features histograms(lines.size() - 1, centres.rows());
  parallel_for(histograms.rows(), [&](std::size_t i) {
    histograms.row(static_cast<Index>(i)) = plain_words(lines[i + 1], words.get());
  });
  write_file(output, npy_bytes(histograms));
}

/// Arrays from a .npz file, and the work that is timed on them.
class Problem {
 public:
  explicit Problem(const fs::path& path) : arrays_(read_arrays(path)) {}

  Features floats(const std::string& name) const { return arrays_.at(name).matrix(); }
  Matrix doubles(const std::string& name) const { return floats(name).cast<double>(); }
  Indices labels() const { return {arrays_.at("labels").values.begin(), arrays_.at("labels").values.end()}; }

  /// Times `work`; `value` is computed afterwards.
  static Json timed(const std::function<void()>& work, const std::function<double()>& value, int times = 1) {
    const Stopwatch watch;
    for (int i = 0; i < times; ++i) work();
    const double seconds = watch.seconds() / times;
    return {{"seconds", seconds}, {"value", value()}};
  }

  Json vocabulary(bool by_vlfeat) const {
    const Features points = floats("x");
    Features centres;
    const auto elkan = [&] {
      const KMeans peer = new_kmeans();
      vl_kmeans_set_algorithm(peer.get(), VlKMeansElkan);
      vl_kmeans_set_initialization(peer.get(), VlKMeansPlusPlus);
      vl_kmeans_set_max_num_iterations(peer.get(), 20);
      vl_kmeans_cluster(peer.get(), points.data(), points.cols(), points.rows(), 400);
      return Features(Eigen::Map<const Features>(static_cast<const float*>(vl_kmeans_get_centers(peer.get())), 400,
                                                 points.cols()));
    };
    return timed([&] { centres = by_vlfeat ? elkan() : kmeans(points, 400, 0); },
                 [&] { return (points - take(centres, Quantiser(centres)(points))).cast<double>().squaredNorm(); });
  }

  Json svm_selection() const {
    const Features x = floats("x");
    const TrainingSet set{.main = {.x = x, .layout = {{FeatureKind::embedding, x.cols()}}}, .labels = labels()};
    const TrainOptions options{.grid = {{"C", {"1", "10", "100", "1000", "10000"}}, {"scale", {"literal"}}},
                               .folds = 3,
                               .fold_repeats = 5};
    Fit fit;
    return timed([&] { fit = train("svm", set, options); }, [&] { return fit.validation; }, 100);
  }

  Json svm_path() const {
    const DesignMatrix samples{.z = doubles("x")};
    const BinaryTask task(labels(), 1);
    std::vector<std::pair<HingeProblem, HingeSolution>> path;
    return timed(
        [&] {
          for (const double cost : arrays_.at("costs").values) {
            const HingeProblem problem = svm_problem(samples, task, cost);
            path.emplace_back(problem,
                              solve_hinge(problem, {}, path.empty() ? HingeSolution() : path.back().second));
          }
        },
        [&] {
          double total = 0;
          for (const auto& [problem, solution] : path) total += std::log(primal_objective(problem, solution));
          return std::exp(total / static_cast<double>(path.size()));
        });
  }

  Json svm_plus() const {
    const Matrix x = doubles("x");
    const Matrix other = doubles("twins");
    double objective = 0;
    return timed(
        [&] {
          const DesignMatrix samples = DesignMatrix::with_gram(x);
          const Twins twins{.design = DesignMatrix::with_gram(other), .of = all_indices(x.rows())};
          const HingeProblem problem = svm_plus_problem(samples, twins, BinaryTask(labels(), 1), 1, 1);
          objective = primal_objective(problem, solve_hinge(problem, {.tolerance = 1e-5}));
        },
        [&] { return objective; });
  }

  Json svm_mmd() const {
    const Features x = floats("x");
    const BinaryTask task(labels(), 1);
    const Vector teacher = doubles("teacher");
    Summary summary;
    return timed(
        [&] {
          const KernelCoordinates space({x, {{FeatureKind::embedding, x.cols()}}}, {.literal = true});
          Vector w = Vector::Zero(space.z().cols());
          summary =
              MmdObjective(space.z(), task.weights, task.y, task.weights, {{Distribution::uniform(teacher)}}, {})
                  .minimise(w, 1e4, {.tolerance = 1e-6});
        },
        [&] { return summary.objective; }, x.rows() < 1000 ? 100 : 1);
  }

  /// Model selection over the paper's grid; the value is the mean objective at the settings that the peer samples.
  Json lmibpi() const {
    const auto view = [&](const char* name) {
      return FeatureMatrix{floats(name), {{FeatureKind::histogram, floats(name).cols()}}};
    };
    TrainingSet set{.main = view("x"), .labels = labels(), .paired = Paired{.view = view("twins"), .twins_of = {}}};
    for (int i = 0; i < std::ssize(set.labels); ++i) set.paired.value().twins_of.push_back({i});
    const Strings powers{"0.001", "0.01", "0.1", "1", "10", "100", "1000"};
    const TrainOptions options{.grid = {{"C", powers},
                                        {"beta", powers},
                                        {"gamma", {"0.1", "0.3", "0.5"}},
                                        {"m", {"50", "70", "90"}},
                                        {"scale", {"literal"}}}};
    return timed([&] { train("lmibpi", set, options); },
                 [&] {
                   const Matrix x = doubles("x");
                   const Matrix twins = doubles("twins");
                   const Matrix translation = fit_translation(x, twins);
                   const BinaryTask task(set.labels, 1);
                   const Matrix settings = doubles("settings");
                   double total = 0;
                   for (const auto& row : settings.rowwise()) {
                     total += std::log(Bottleneck(x, twins, translation, task.y, task.weights)
                                           .solve({.cost = row[0], .beta = row[1], .gamma = row[2]})
                                           .summary.objective);
                   }
                   return std::exp(total / static_cast<double>(settings.rows()));
                 });
  }

 private:
  NamedArrays arrays_;
};

/// A million values from a hundred jobs, then a lookup of one job's keys.
Json large_cache(const fs::path& folder) {
  std::vector<Digest> keys(10'000);
  for (int job = 0; job < 100; ++job) {
    Store store(folder, "bench");
    for (std::size_t i = 0; i < keys.size(); ++i)
      store.put(keys[i] = Hasher().add(job).add(i).digest(), std::string(400, 'x'));
    store.flush();
  }
  double found = 0;
  return Problem::timed([&] { Store(folder, "bench").read(keys, [&](std::size_t, std::string_view) { ++found; }); },
                        [&] { return found; });
}

/// 100,000 pictures and a mirrored, noisy copy of each. The pictures are random fields whose spectrum falls off as
/// that of photos does. The value is the share of the pairs that are found and tied to nothing else.
Json copy_search() {
  constexpr int kOriginals = 100'000;
  const cv::Size size(kThumbnailSide, kThumbnailSide);
  std::vector<Fingerprint> prints(std::size_t{2} * kOriginals);
  std::vector<Indices> items;
  items.reserve(prints.size());
  for (int i = 0; i < 2 * kOriginals; ++i) items.push_back({i});
  cv::RNG random(1);
  const auto noise = [&](int side) {
    cv::Mat field(side, side, CV_32F);
    random.fill(field, cv::RNG::NORMAL, 0, 1);
    cv::resize(field, field, size, 0, 0, cv::INTER_CUBIC);
    return field;
  };
  for (int i = 0; i < kOriginals; ++i) {
    cv::Mat picture = noise(2) + noise(4) + 0.7 * noise(8) + 0.5 * noise(16) + 0.3 * noise(kThumbnailSide);
    cv::normalize(picture, cv::Mat(size, CV_8U, prints[i].still.data()), 0, 255, cv::NORM_MINMAX, CV_8U);
    cv::flip(picture + 0.05 * noise(kThumbnailSide), picture, 1);
    cv::normalize(picture, cv::Mat(size, CV_8U, prints[kOriginals + i].still.data()), 0, 255, cv::NORM_MINMAX,
                  CV_8U);
  }

  const std::clock_t start = std::clock();
  const Indices sets = copy_sets(items, 2 * kOriginals, match_pictures(prints));
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::map<int, int> sizes;
  for (const int set : sets) ++sizes[set];
  const Indices found = indices_where(
      kOriginals, [&](int i) { return sets[i] >= 0 && sets[i] == sets[kOriginals + i] && sizes[sets[i]] == 2; });
  return {{"seconds", seconds}, {"value", static_cast<double>(found.size()) / kOriginals}};
}

Json perform(const Strings& arguments) {
  const std::string& work = arguments.at(1);
  if (work == "large-cache") return large_cache(arguments.at(2));
  if (work == "copy-search") return copy_search();
  if (work == "plain-dsift")
    return Problem::timed([&] { plain_dsift(arguments.at(2), arguments.at(4)); }, [] { return 0; });
  const Problem problem(arguments.at(2));
  if (work == "kmeans" || work == "elkan") return problem.vocabulary(work == "elkan");
  const std::map<std::string, Json (Problem::*)() const> learners{{"svm-selection", &Problem::svm_selection},
                                                                  {"svm-path", &Problem::svm_path},
                                                                  {"svm-plus", &Problem::svm_plus},
                                                                  {"svm-mmd", &Problem::svm_mmd},
                                                                  {"lmibpi", &Problem::lmibpi}};
  return (problem.*learners.at(work))();
}

}  // namespace
}  // namespace lupi

int main(int argc, char** argv) {
  try {
    const lupi::Strings arguments(argv, argv + argc);
    cv::setNumThreads(0);
    lupi::with_threads(std::stoi(arguments.at(3)), [&] { fmt::print("{}\n", lupi::perform(arguments).dump()); });
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
