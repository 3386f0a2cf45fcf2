#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>
#include <vector>

namespace lupi {

// Rows are samples, everywhere.
using Index = Eigen::Index;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::VectorXd;
using Features = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Indices = std::vector<int>;

/// What a run of columns holds, which decides how a learner normalises it.
enum class FeatureKind {
  embedding,    ///< Direction matters and length does not: network features, VLAD, Fisher vectors.
  histogram,    ///< Counts or shares.
  coordinates,  ///< Columns in one common unit.
  table,        ///< Columns in unrelated units.
};

struct Block {
  FeatureKind kind = FeatureKind::table;
  Index width = 0;
  bool operator==(const Block&) const = default;
};

/// The blocks of a feature vector, left to right. `A+B` has two.
using Layout = std::vector<Block>;

inline Index width_of(const Layout& layout) {
  Index width = 0;
  for (const Block& block : layout) width += block.width;
  return width;
}

inline bool holds_only_histograms(const Layout& layout) {
  return std::ranges::all_of(layout, [](const Block& block) { return block.kind == FeatureKind::histogram; });
}

/// The given rows of a matrix, or entries of a column vector.
template <class Dense>
Dense take(const Dense& from, const Indices& rows) {
  Dense taken(static_cast<Index>(rows.size()), from.cols());
  for (Index i = 0; i < taken.rows(); ++i) taken.row(i) = from.row(rows[i]);
  return taken;
}

template <class T>
std::vector<T> take(const std::vector<T>& from, const Indices& rows) {
  std::vector<T> taken;
  taken.reserve(rows.size());
  for (const int row : rows) taken.push_back(from[row]);
  return taken;
}

/// The numbers below `count` that pass a test, ascending.
template <class Test>
Indices indices_where(Index count, const Test& test) {
  Indices found;
  for (int i = 0; i < count; ++i) {
    if (test(i)) found.push_back(i);
  }
  return found;
}

inline Indices all_indices(Index count) {
  return indices_where(count, [](int) { return true; });
}

}  // namespace lupi
