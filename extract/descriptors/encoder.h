#pragma once

#include "core/option_table.h"
#include "extract/descriptors/kmeans.h"
#include "extract/extractor.h"

namespace lupi {

/// The options of every bag-of-words recipe.
struct EncodingOptions {
  enum class Kind { histogram, vlad, fisher };

  std::optional<int> words{};
  Kind kind = Kind::histogram;
  int pyramid_levels = 1;
  fs::path vocabulary{};

  void declare(OptionTable& table);

  int default_word_count() const;
  int word_count() const { return words.value_or(default_word_count()); }
};

/// Learns words from descriptors, without labels.
Vocabulary fit_vocabulary(const Features& descriptors, const EncodingOptions& options);

/// Turns descriptors into one vector: a histogram of words, VLAD or a Fisher vector, for each cell of a pyramid.
class Encoding {
 public:
  Encoding(std::shared_ptr<const Vocabulary> vocabulary, const EncodingOptions& options);

  Block block() const;

  /// Adds descriptors to `sums`, which has a row for each cell and is empty at first.
  void accumulate(const Features& descriptors, const Features& positions, Matrix& sums) const;

  /// A histogram is scaled to sum to 1. The others get signed square roots, and are then scaled to length 1.
  Eigen::RowVectorXf finish(const Matrix& sums) const;

 private:
  using Kind = EncodingOptions::Kind;

  Index cell_width() const;
  Index cell_count() const;
  void count_words(const Features& descriptors, const Features& positions, Matrix& sums) const;
  void add_residuals(const Features& descriptors, const Features& positions, Matrix& sums) const;
  Eigen::RowVectorXf fisher_sums(const Features& descriptors) const;
  Eigen::RowVectorXf vlad_sums(const Features& descriptors) const;

  std::shared_ptr<const Vocabulary> vocabulary_;
  Quantiser quantise_;
  Kind kind_;
  int levels_;
};

}  // namespace lupi
