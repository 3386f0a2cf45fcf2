#include "learn/feature_map.h"

#include "core/error.h"
#include "core/parallel.h"

namespace lupi {
namespace {

/// Stands in for a divisor of zero, where what it divides is zero too.
constexpr double kTinyDivisor = 1e-300;

template <class Pairwise>
Matrix additive_kernel(const Matrix& rows, const Matrix& landmarks, const Pairwise& pairwise) {
  const bool has_negatives = rows.minCoeff() < 0 || landmarks.minCoeff() < 0;
  Matrix values(rows.rows(), landmarks.rows());
  parallel_for(rows.rows(), [&](std::size_t row) {
    const auto i = static_cast<Index>(row);
    const auto x = rows.row(i).array();
    for (Index j = 0; j < landmarks.rows(); ++j) {
      const auto y = landmarks.row(j).array();
      values(i, j) = has_negatives ? ((x * y).sign() * pairwise(x.abs(), y.abs())).sum() : pairwise(x, y).sum();
    }
  });
  return values;
}

/// Step 1 of a FeatureMap, on one block of one row.
template <class Segment>
void normalise_block(FeatureKind kind, bool root_histograms, Segment block) {
  if (kind == FeatureKind::embedding) block *= 1 / std::max(block.norm(), kTinyDivisor);
  if (kind != FeatureKind::histogram) return;

  block = block.cwiseMax(0);
  if (block.sum() == 0) block.setOnes();
  block *= 1 / block.sum();
  if (root_histograms) block = block.cwiseSqrt();
}

FeatureKind kind_of_table(std::string_view kind) {
  if (kind == "histogram") return FeatureKind::histogram;
  return kind == "embedding" ? FeatureKind::embedding : FeatureKind::table;
}

struct ColumnMoments {
  RowVector mean;
  RowVector variance;
};

/// Sums row by row, in the order of memory.
ColumnMoments column_moments(const Matrix& rows) {
  const auto count = static_cast<double>(rows.rows());
  RowVector mean = RowVector::Zero(rows.cols());
  for (const auto& row : rows.rowwise()) mean += row;
  mean /= count;

  RowVector variance = RowVector::Zero(rows.cols());
  for (const auto& row : rows.rowwise()) variance += (row - mean).cwiseAbs2();
  variance /= count;
  return {.mean = std::move(mean), .variance = std::move(variance)};
}

/// Sets the shift and the scale of the block that starts at column `first`, so that all blocks weigh the same.
void fit_block(const Block& block, Index first, const ColumnMoments& moments, Scaling scaling, FeatureMap& map) {
  // A column that varies by no more than the rounding of single precision is constant.
  constexpr double kSquaredRounding = 1e-14;
  constexpr double kLeastColumnVariance = 1e-200;
  constexpr double kLeastBlockVariance = 1e-20;

  const auto blocks = static_cast<double>(map.layout.size());
  const auto mean = moments.mean.segment(first, block.width);
  const auto variance = moments.variance.segment(first, block.width).array();
  auto scale = map.scale.segment(first, block.width).array();
  if (block.kind == FeatureKind::table)
    scale =
        (variance > kSquaredRounding * mean.array().square() + kLeastColumnVariance).select(variance.rsqrt(), 0);

  if (block.kind == FeatureKind::table || scaling == Scaling::standard) {
    map.shift.segment(first, block.width) = mean;
    const double total = (variance * scale.square()).sum();
    if (total > kLeastBlockVariance) scale /= std::sqrt(total * blocks);
  } else {
    scale /= block.kind == FeatureKind::histogram ? blocks : std::sqrt(blocks);
  }
}

}  // namespace

const Strings& kernel_names() {
  static const Strings names{"linear", "intersection", "chi2", "rbf"};
  return names;
}

Kernel kernel_named(std::string_view name) {
  const auto found = std::ranges::find(kernel_names(), name);
  if (found == kernel_names().end()) fail_unknown("kernel", name, kernel_names());
  return static_cast<Kernel>(found - kernel_names().begin());
}

Matrix kernel_values(Kernel kernel, const Matrix& rows, const Matrix& landmarks) {
  if (kernel == Kernel::intersection) {
    return additive_kernel(rows, landmarks, [](const auto& x, const auto& y) { return x.min(y); });
  }
  if (kernel == Kernel::chi2) {
    return additive_kernel(rows, landmarks,
                           [](const auto& x, const auto& y) { return 2 * x * y / (x + y + kTinyDivisor); });
  }

  Matrix values = &rows == &landmarks ? gram(rows) : row_products(rows, landmarks);
  if (kernel == Kernel::linear) return values;

  // -|x - y|^2 / 2 = <x, y> - |x|^2 / 2 - |y|^2 / 2
  values.colwise() -= rows.rowwise().squaredNorm() / 2;
  values.rowwise() -= landmarks.rowwise().squaredNorm().transpose() / 2;
  return values.array().exp();
}

Matrix FeatureMap::normalise(const Features& raw) const {
  const Index width = width_of(layout);
  if (raw.cols() != width) fail("the model takes {} features, and was given {}", width, raw.cols());

  Matrix rows(raw.rows(), raw.cols());
  for (Index i = 0; i < raw.rows(); ++i) {
    auto row = rows.row(i);
    row = raw.row(i).cast<double>();
    Index first = 0;
    for (const Block& block : layout) {
      normalise_block(block.kind, root_histograms, row.segment(first, block.width));
      first += block.width;
    }
    if (scale.size() > 0) row = (row - shift).cwiseProduct(scale);
  }
  return rows;
}

Matrix FeatureMap::expand(Matrix normalised) const {
  if (landmarks.size() == 0) return normalised;
  Matrix values = kernel_values(kernel, normalised, landmarks);
  if (logistic_scale == 0) return values;

  Matrix logits = Matrix::Zero(values.rows(), values.cols() + 1);
  logits.leftCols(values.cols()) = logistic_scale * (values.colwise() - values.rowwise().mean());
  return softmax_rows(std::move(logits));
}

bool rows_are_shares(const Features& x) {
  constexpr float kRoundingOfSums = 0.02F;  // Tables are often written with few digits.
  const Eigen::ArrayXf sums = x.rowwise().sum();
  return x.cols() > 2 && x.rows() > 0 && x.minCoeff() >= 0 &&
         ((sums - 1).abs() < kRoundingOfSums || sums == 0).all();
}

Layout table_layout(const Features& x, std::string_view kind, std::string_view name) {
  if (kind == "histogram" && (x.array() < 0).any()) fail("{} has negative values, so it holds no histograms", name);
  return {{.kind = kind_of_table(kind), .width = x.cols()}};
}

std::pair<FeatureMap, Matrix> fit_normalisation(const FeatureMatrix& view, Scaling scaling) {
  FeatureMap map{.layout = view.layout, .root_histograms = scaling == Scaling::standard};
  Matrix rows = map.normalise(view.x);
  map.shift = RowVector::Zero(rows.cols());
  map.scale = RowVector::Ones(rows.cols());
  if (scaling != Scaling::standard && view.layout.size() == 1 && view.layout[0].kind != FeatureKind::table)
    return {std::move(map), std::move(rows)};

  const ColumnMoments moments = column_moments(rows);
  Index first = 0;
  for (const Block& block : view.layout) {
    fit_block(block, first, moments, scaling, map);
    first += block.width;
  }
  for (auto row : rows.rowwise()) row = (row - map.shift).cwiseProduct(map.scale);
  return {std::move(map), std::move(rows)};
}

Matrix Model::scores(const Features& main, const Features& twins) const {
  constexpr Index kRowsAtOnce = 128;  // Bounds the memory that kernel values take.
  Matrix result = bias.replicate(main.rows(), 1);
  parallel_for((main.rows() + kRowsAtOnce - 1) / kRowsAtOnce, [&](std::size_t chunk) {
    const Index first = static_cast<Index>(chunk) * kRowsAtOnce;
    const Index count = std::min(kRowsAtOnce, main.rows() - first);
    for (const Term& term : terms) {
      if (term.on_twin && twins.rows() != main.rows()) fail("this model needs the privileged view of every sample");
      result.middleRows(first, count) +=
          product(term.map((term.on_twin ? twins : main).middleRows(first, count)), term.weights);
    }
  });
  return result;
}

}  // namespace lupi
