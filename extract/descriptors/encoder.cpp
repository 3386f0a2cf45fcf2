#include "extract/descriptors/encoder.h"

extern "C" {
#include <vl/fisher.h>
#include <vl/gmm.h>
#include <vl/vlad.h>
}

namespace lupi {
namespace {

constexpr int kHistogramWords = 400;
/// VLAD and Fisher vectors keep a descriptor's worth of numbers for each word, and so need far fewer.
constexpr int kResidualWords = 64;

/// Keeps a dimension that never varies from having no variance.
constexpr float kVarianceFloor = 1e-6F;
/// No component may be narrower than this fraction of the data's mean variance, or it would collapse onto a point.
constexpr double kLeastRelativeVariance = 0.01;
/// Few are needed, since the start is a k-means solution.
constexpr int kMixtureIterations = 10;

void copy_from_vlfeat(const void* from, Features& to) {
  std::copy_n(static_cast<const float*>(from), to.size(), to.data());
}

/// Refines k-means centres into a mixture of diagonal Gaussians, by expectation maximisation.
Vocabulary fit_mixture(const Features& descriptors, const Features& centres) {
  const Eigen::RowVectorXf variance =
      (descriptors.rowwise() - descriptors.colwise().mean()).array().square().colwise().mean() + kVarianceFloor;
  Vocabulary mixture{.centres = centres,
                     .variances = variance.replicate(centres.rows(), 1),
                     .weights = Features::Constant(1, centres.rows(), 1.0F / static_cast<float>(centres.rows()))};

  const std::unique_ptr<VlGMM, decltype(&vl_gmm_delete)> gmm(
      vl_gmm_new(VL_TYPE_FLOAT, centres.cols(), centres.rows()), vl_gmm_delete);
  vl_gmm_set_initialization(gmm.get(), VlGMMCustom);
  vl_gmm_set_means(gmm.get(), mixture.centres.data());
  vl_gmm_set_covariances(gmm.get(), mixture.variances.data());
  vl_gmm_set_priors(gmm.get(), mixture.weights.data());
  vl_gmm_set_covariance_lower_bound(gmm.get(), kLeastRelativeVariance * variance.mean());
  vl_gmm_set_max_num_iterations(gmm.get(), kMixtureIterations);

  vl_rand_seed(vl_get_rand(), 0);  // Emptied components restart at random.
  vl_gmm_cluster(gmm.get(), descriptors.data(), descriptors.rows());

  copy_from_vlfeat(vl_gmm_get_means(gmm.get()), mixture.centres);
  copy_from_vlfeat(vl_gmm_get_covariances(gmm.get()), mixture.variances);
  copy_from_vlfeat(vl_gmm_get_priors(gmm.get()), mixture.weights);
  return mixture;
}

/// The cells in a pyramid of this many levels: 1 + 4 + 16 + ... = (4^levels - 1) / 3.
Index pyramid_size(int levels) { return ((Index{1} << (2 * levels)) - 1) / 3; }

/// The cell that holds a point at one level. Cells are numbered level by level, and row by row within a level.
Index pyramid_cell(const Features& positions, Index point, int level) {
  const int side = 1 << level;
  const auto cell_along = [&](int axis) -> Index {
    return std::clamp(static_cast<int>(positions(point, axis) * static_cast<float>(side)), 0, side - 1);
  };
  return pyramid_size(level) + cell_along(1) * side + cell_along(0);
}

}  // namespace

void EncodingOptions::declare(OptionTable& table) {
  table.integer(
      words, "words", {.least = 2, .most = 16384},
      fmt::format("The size of the vocabulary: {}, or {} for vlad and fisher", kHistogramWords, kResidualWords));
  table.choice(kind, "encoding", {"histogram", "vlad", "fisher"}, "How descriptors become one vector");
  table.integer(pyramid_levels, "pyramid", {.least = 1, .most = 4},
                "Levels of the spatial pyramid: the whole frame, 2 x 2 cells, 4 x 4, 8 x 8");
  table.path(vocabulary, "vocabulary", "A vocabulary file from an earlier run, in place of learning one");
}

int EncodingOptions::default_word_count() const {
  return kind == Kind::histogram ? kHistogramWords : kResidualWords;
}

Vocabulary fit_vocabulary(const Features& descriptors, const EncodingOptions& options) {
  const Features centres = kmeans(descriptors, options.word_count(), /*seed=*/0);
  if (options.kind == EncodingOptions::Kind::fisher) return fit_mixture(descriptors, centres);
  return {.centres = centres, .variances = {}, .weights = {}};
}

Encoding::Encoding(std::shared_ptr<const Vocabulary> vocabulary, const EncodingOptions& options)
    : vocabulary_(std::move(vocabulary)),
      quantise_(vocabulary_->centres),
      kind_(options.kind),
      levels_(options.pyramid_levels) {
  const auto& [centres, variances, weights] = *vocabulary_;
  const bool is_mixture = variances.size() == centres.size() && weights.size() == centres.rows();
  if (kind_ == Kind::fisher && !is_mixture) fail("this vocabulary was not learned for encoding=fisher");
}

Index Encoding::cell_width() const {
  if (kind_ == Kind::histogram) return vocabulary_->centres.rows();
  if (kind_ == Kind::vlad) return vocabulary_->centres.size();
  return 2 * vocabulary_->centres.size();  // Gradients by the means, and by the variances.
}

Index Encoding::cell_count() const { return pyramid_size(levels_); }

Block Encoding::block() const {
  return {.kind = kind_ == Kind::histogram ? FeatureKind::histogram : FeatureKind::embedding,
          .width = cell_count() * cell_width()};
}

Eigen::RowVectorXf Encoding::fisher_sums(const Features& descriptors) const {
  const auto& [centres, variances, weights] = *vocabulary_;
  Eigen::RowVectorXf means(cell_width());
  vl_fisher_encode(means.data(), VL_TYPE_FLOAT, centres.data(), centres.cols(), centres.rows(), variances.data(),
                   weights.data(), descriptors.data(), descriptors.rows(), /*flags=*/0);
  return means * descriptors.rows();
}

Eigen::RowVectorXf Encoding::vlad_sums(const Features& descriptors) const {
  const Features& centres = vocabulary_->centres;
  const Indices words = quantise_(descriptors);
  Features assignments = Features::Zero(descriptors.rows(), centres.rows());
  for (Index i = 0; i < descriptors.rows(); ++i) assignments(i, words[i]) = 1;

  Eigen::RowVectorXf sums(cell_width());
  vl_vlad_encode(sums.data(), VL_TYPE_FLOAT, centres.data(), centres.cols(), centres.rows(), descriptors.data(),
                 descriptors.rows(), assignments.data(), VL_VLAD_FLAG_UNNORMALIZED);
  return sums;
}

void Encoding::count_words(const Features& descriptors, const Features& positions, Matrix& sums) const {
  const Indices words = quantise_(descriptors);
  for (Index i = 0; i < descriptors.rows(); ++i) {
    for (int level = 0; level < levels_; ++level) ++sums(pyramid_cell(positions, i, level), words[i]);
  }
}

/// Each finest cell is encoded once, and added to the cells that hold it.
void Encoding::add_residuals(const Features& descriptors, const Features& positions, Matrix& sums) const {
  std::vector<Indices> members(cell_count());
  for (int i = 0; i < descriptors.rows(); ++i) members[pyramid_cell(positions, i, levels_ - 1)].push_back(i);

  for (const Indices& cell : members) {
    if (cell.empty()) continue;
    const Features inside = take(descriptors, cell);
    const Eigen::RowVectorXf encoded = kind_ == Kind::fisher ? fisher_sums(inside) : vlad_sums(inside);
    for (int level = 0; level < levels_; ++level) {
      sums.row(pyramid_cell(positions, cell[0], level)) += encoded.cast<double>();
    }
  }
}

void Encoding::accumulate(const Features& descriptors, const Features& positions, Matrix& sums) const {
  if (sums.size() == 0) sums.setZero(cell_count(), cell_width());
  if (kind_ == Kind::histogram) {
    count_words(descriptors, positions, sums);
  } else {
    add_residuals(descriptors, positions, sums);
  }
}

Eigen::RowVectorXf Encoding::finish(const Matrix& sums) const {
  if (sums.size() == 0) return Eigen::RowVectorXf::Zero(block().width);

  const Eigen::Map<const Eigen::RowVectorXd> flat(sums.data(), sums.size());
  if (kind_ == Kind::histogram) return (flat / std::max(flat.sum(), 1.0)).cast<float>();

  const Eigen::RowVectorXd roots = flat.array().sign() * flat.array().abs().sqrt();
  return roots.normalized().cast<float>();
}

}  // namespace lupi
