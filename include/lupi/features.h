// Matrices of features, and what their columns hold. Rows are samples, everywhere.

#pragma once

#include <Eigen/Core>
#include <vector>

namespace lupi {

using Index = Eigen::Index;

/// Row numbers, or class numbers.
using Indices = std::vector<int>;

/// What learners take: a row of features for each sample.
using Features = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// What learners compute with and give back, such as a row of scores for each sample.
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// What a run of columns holds, which decides how a learner normalises it.
enum class FeatureKind {
  embedding,    ///< Direction matters and length does not: network features, VLAD, Fisher vectors.
  histogram,    ///< Counts or proportions.
  coordinates,  ///< Columns in one common unit.
  table,        ///< Columns in unrelated units.
};

/// A run of neighbouring columns of one kind.
struct Block {
  FeatureKind kind = FeatureKind::table;
  Index width = 0;

  bool operator==(const Block&) const = default;
};

/// The blocks of a feature vector, left to right. The features of two extractors side by side have two.
using Layout = std::vector<Block>;

/// The given rows of a matrix, or entries of a column vector.
template <class Dense>
Dense take(const Dense& from, const Indices& rows) {
  Dense taken(static_cast<Index>(rows.size()), from.cols());
  for (Index i = 0; i < taken.rows(); ++i) taken.row(i) = from.row(rows[i]);
  return taken;
}

/// Raw features, and what their columns hold. The widths of the blocks add up to the number of columns.
struct FeatureMatrix {
  Features x;
  Layout layout;

  FeatureMatrix rows(const Indices& which) const { return {.x = take(x, which), .layout = layout}; }
};

/// The column of each row's largest entry, the first if several are equal. Of scores, that is the predicted class.
Indices row_argmax(const Matrix& scores);

}  // namespace lupi
