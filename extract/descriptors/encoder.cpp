#include "extract/descriptors/encoder.h"

extern "C" {
#include <vl/fisher.h>
#include <vl/gmm.h>
#include <vl/vlad.h>
}

namespace lupi {
namespace {

/// Refines k-means centres into a mixture of diagonal Gaussians.
Vocabulary fit_mixture(const Features& descriptors, const Features& centres) {
  const Eigen::RowVectorXf variance =
      (descriptors.rowwise() - descriptors.colwise().mean()).array().square().colwise().mean() + 1e-6F;
  Vocabulary mixture{centres, variance.replicate(centres.rows(), 1),
                     Features::Constant(1, centres.rows(), 1.0F / static_cast<float>(centres.rows()))};
  const std::unique_ptr<VlGMM, decltype(&vl_gmm_delete)> gmm(
      vl_gmm_new(VL_TYPE_FLOAT, centres.cols(), centres.rows()), vl_gmm_delete);
  vl_gmm_set_initialization(gmm.get(), VlGMMCustom);
  vl_gmm_set_means(gmm.get(), mixture.centres.data());
  vl_gmm_set_covariances(gmm.get(), mixture.variances.data());
  vl_gmm_set_priors(gmm.get(), mixture.weights.data());
  vl_gmm_set_covariance_lower_bound(gmm.get(), 0.01 * variance.mean());
  vl_gmm_set_max_num_iterations(gmm.get(), 10);
  vl_rand_seed(vl_get_rand(), 0);  // Emptied components restart at random.
  vl_gmm_cluster(gmm.get(), descriptors.data(), descriptors.rows());
  const auto copy = [](const void* from, Features& to) {
    std::copy_n(static_cast<const float*>(from), to.size(), to.data());
  };
  copy(vl_gmm_get_means(gmm.get()), mixture.centres);
  copy(vl_gmm_get_covariances(gmm.get()), mixture.variances);
  copy(vl_gmm_get_priors(gmm.get()), mixture.weights);
  return mixture;
}

/// Cells are numbered level by level, and row by row within a level.
Index pyramid_cell(const Features& positions, Index point, int level) {
  const int side = 1 << level;
  const auto along = [&](int axis) {
    return std::clamp(static_cast<int>(positions(point, axis) * static_cast<float>(side)), 0, side - 1);
  };
  return (side * side - 1) / 3 + along(1) * side + along(0);
}

}  // namespace

Digest Vocabulary::digest() const {
  Hasher hasher;
  for (const Features* part : {&centres, &variances, &weights}) {
    hasher.add(part->cols()).add(bytes_of(part->data(), part->size()));
  }
  return hasher.digest();
}

OptionList encoding_options(int pyramid_levels) {
  return {Option::integer("words", "", 2, 16384, "The size of the vocabulary: 400, or 64 for vlad and fisher"),
          Option::choice("encoding", {"histogram", "vlad", "fisher"}, "How descriptors become one vector"),
          Option::integer("pyramid", std::to_string(pyramid_levels), 1, 4,
                          "Levels of the spatial pyramid: the whole frame, 2 x 2 cells, 4 x 4, 8 x 8"),
          Option::path("vocabulary", "A vocabulary file from an earlier run, in place of learning one")};
}

int word_count(const Options& options) {
  if (options.has("words")) return options.integer("words");
  return options.text("encoding") == "histogram" ? 400 : 64;
}

Vocabulary fit_vocabulary(const Features& descriptors, const Options& options) {
  const Features centres = kmeans(descriptors, word_count(options), 0);
  return options.text("encoding") == "fisher" ? fit_mixture(descriptors, centres) : Vocabulary{centres, {}, {}};
}

Encoding::Encoding(std::shared_ptr<const Vocabulary> vocabulary, const Options& options)
    : vocabulary_(std::move(vocabulary)),
      quantise_(vocabulary_->centres),
      kind_(options.text("encoding")),
      levels_(options.integer("pyramid")) {
  if (kind_ == "fisher" && (vocabulary_->variances.size() != vocabulary_->centres.size() ||
                            vocabulary_->weights.size() != vocabulary_->centres.rows())) {
    fail("this vocabulary was not learned for encoding=fisher");
  }
}

Index Encoding::cell_width() const {
  if (kind_ == "histogram") return vocabulary_->centres.rows();
  return vocabulary_->centres.size() * (kind_ == "fisher" ? 2 : 1);
}

Block Encoding::block() const {
  return {kind_ == "histogram" ? FeatureKind::histogram : FeatureKind::embedding, cell_count() * cell_width()};
}

Eigen::RowVectorXf Encoding::residual_sums(const Features& descriptors) const {
  const auto& [centres, variances, weights] = *vocabulary_;
  Eigen::RowVectorXf sums(cell_width());
  if (kind_ == "fisher") {
    vl_fisher_encode(sums.data(), VL_TYPE_FLOAT, centres.data(), centres.cols(), centres.rows(), variances.data(),
                     weights.data(), descriptors.data(), descriptors.rows(), 0);
    return sums * descriptors.rows();
  }
  Features assignments = Features::Zero(descriptors.rows(), centres.rows());
  const Indices words = quantise_(descriptors);
  for (Index i = 0; i < descriptors.rows(); ++i) assignments(i, words[i]) = 1;
  vl_vlad_encode(sums.data(), VL_TYPE_FLOAT, centres.data(), centres.cols(), centres.rows(), descriptors.data(),
                 descriptors.rows(), assignments.data(), VL_VLAD_FLAG_UNNORMALIZED);
  return sums;
}

void Encoding::accumulate(const Features& descriptors, const Features& positions, Matrix& sums) const {
  if (sums.size() == 0) sums.setZero(cell_count(), cell_width());
  if (kind_ == "histogram") {
    const Indices words = quantise_(descriptors);
    for (Index i = 0; i < descriptors.rows(); ++i) {
      for (int level = 0; level < levels_; ++level) ++sums(pyramid_cell(positions, i, level), words[i]);
    }
    return;
  }
  // Each finest cell is encoded once, and added to the cells that hold it.
  std::vector<Indices> members(cell_count());
  for (int i = 0; i < descriptors.rows(); ++i) members[pyramid_cell(positions, i, levels_ - 1)].push_back(i);
  for (const Indices& cell : members) {
    if (cell.empty()) continue;
    const Eigen::RowVectorXd encoded = residual_sums(take(descriptors, cell)).cast<double>();
    for (int level = 0; level < levels_; ++level) sums.row(pyramid_cell(positions, cell[0], level)) += encoded;
  }
}

Eigen::RowVectorXf Encoding::finish(const Matrix& sums) const {
  if (sums.size() == 0) return Eigen::RowVectorXf::Zero(block().width);
  const Eigen::Map<const Eigen::RowVectorXd> flat(sums.data(), sums.size());
  if (kind_ == "histogram") return (flat / std::max(flat.sum(), 1.0)).cast<float>();
  const Eigen::RowVectorXd roots = flat.array().sign() * flat.array().abs().sqrt();
  return roots.normalized().cast<float>();
}

}  // namespace lupi
