#pragma once

#include "extract/descriptors/kmeans.h"
#include "extract/descriptors/local_descriptor.h"

namespace lupi {

/// The options of every bag-of-words recipe.
OptionList encoding_options(int pyramid_levels);

int word_count(const Options& options);

/// Learns words from descriptors, without labels.
Vocabulary fit_vocabulary(const Features& descriptors, const Options& options);

/// Turns descriptors into one vector: a histogram of words, VLAD or a Fisher vector, for each cell of a pyramid.
class Encoding {
 public:
  Encoding(std::shared_ptr<const Vocabulary> vocabulary, const Options& options);

  Block block() const;

  /// Adds descriptors to `sums`, which has a row for each cell and is empty at first.
  void accumulate(const Features& descriptors, const Features& positions, Matrix& sums) const;
  Eigen::RowVectorXf finish(const Matrix& sums) const;

 private:
  Index cell_width() const;
  Index cell_count() const { return ((Index{1} << (2 * levels_)) - 1) / 3; }
  Eigen::RowVectorXf residual_sums(const Features& descriptors) const;

  std::shared_ptr<const Vocabulary> vocabulary_;
  Quantiser quantise_;
  std::string kind_;
  int levels_;
};

}  // namespace lupi
