#include "learn/feature_map.h"

#include "core/error.h"
#include "core/parallel.h"

namespace lupi {
namespace {

template <class Pairwise>
Matrix additive_kernel(const Matrix& rows, const Matrix& landmarks, const Pairwise& pairwise) {
  const bool signs = rows.minCoeff() < 0 || landmarks.minCoeff() < 0;
  Matrix values(rows.rows(), landmarks.rows());
  parallel_for(rows.rows(), [&](std::size_t row) {
    const auto i = static_cast<Index>(row);
    const auto x = rows.row(i).array();
    for (Index j = 0; j < landmarks.rows(); ++j) {
      const auto y = landmarks.row(j).array();
      values(i, j) = signs ? ((x * y).sign() * pairwise(x.abs(), y.abs())).sum() : pairwise(x, y).sum();
    }
  });
  return values;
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
                           [](const auto& x, const auto& y) { return 2 * x * y / (x + y + 1e-300); });
  }
  Matrix values = &rows == &landmarks ? gram(rows) : row_products(rows, landmarks);
  if (kernel == Kernel::linear) return values;
  values.colwise() -= rows.rowwise().squaredNorm() / 2;
  values.rowwise() -= landmarks.rowwise().squaredNorm().transpose() / 2;
  return values.array().exp();
}

Matrix FeatureMap::normalise(const Features& raw) const {
  Index width = 0;
  for (const Block& block : layout) width += block.width;
  if (raw.cols() != width) fail("the model takes {} features, and was given {}", width, raw.cols());
  Matrix rows(raw.rows(), raw.cols());
  for (Index i = 0; i < raw.rows(); ++i) {
    auto row = rows.row(i);
    row = raw.row(i).cast<double>();
    Index first = 0;
    for (const Block& block : layout) {
      auto part = row.segment(first, block.width);
      first += block.width;
      if (block.kind == FeatureKind::embedding) part *= 1 / std::max(part.norm(), 1e-300);
      if (block.kind != FeatureKind::histogram) continue;
      part = part.cwiseMax(0);
      if (part.sum() == 0) part.setOnes();
      part *= 1 / part.sum();
      if (root_histograms) part = part.cwiseSqrt();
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
  const Eigen::ArrayXf sums = x.rowwise().sum();
  return x.cols() > 2 && x.rows() > 0 && x.minCoeff() >= 0 && ((sums - 1).abs() < 0.02F || sums == 0).all();
}

Layout table_layout(const Features& x, std::string_view kind, std::string_view name) {
  if (kind == "histogram" && (x.array() < 0).any()) fail("{} has negative values, so it holds no histograms", name);
  return {{kind == "histogram"   ? FeatureKind::histogram
           : kind == "embedding" ? FeatureKind::embedding
                                 : FeatureKind::table,
           x.cols()}};
}

std::pair<FeatureMap, Matrix> fit_normalisation(const FeatureMatrix& view, Scaling scaling) {
  FeatureMap map{view.layout, scaling == Scaling::standard};
  Matrix rows = map.normalise(view.x);
  map.shift = RowVector::Zero(rows.cols());
  map.scale = RowVector::Ones(rows.cols());
  if (scaling != Scaling::standard && view.layout.size() == 1 && view.layout[0].kind != FeatureKind::table)
    return {std::move(map), std::move(rows)};

  const auto count = static_cast<double>(rows.rows());
  RowVector mean = RowVector::Zero(rows.cols());
  RowVector variance = mean;
  for (const auto& row : rows.rowwise()) mean += row;
  mean /= count;
  for (const auto& row : rows.rowwise()) variance += (row - mean).cwiseAbs2();
  variance /= count;
  const auto blocks = static_cast<double>(view.layout.size());
  Index first = 0;
  for (const auto& [kind, width] : view.layout) {
    auto scale = map.scale.segment(first, width).array();
    const auto spread = variance.segment(first, width).array();
    if (kind == FeatureKind::table) {
      // A column that varies by no more than its rounding is constant.
      scale = (spread > 1e-14 * mean.segment(first, width).array().square() + 1e-200).select(spread.rsqrt(), 0);
    }
    if (kind == FeatureKind::table || scaling == Scaling::standard) {
      map.shift.segment(first, width) = mean.segment(first, width);
      const double total = (spread * scale.square()).sum();
      if (total > 1e-20) scale /= std::sqrt(total * blocks);
    } else {
      scale /= kind == FeatureKind::histogram ? blocks : std::sqrt(blocks);
    }
    first += width;
  }
  for (auto row : rows.rowwise()) row = (row - map.shift).cwiseProduct(map.scale);
  return {std::move(map), std::move(rows)};
}

Matrix Model::scores(const Features& main, const Features& twins) const {
  constexpr Index kRowsAtOnce = 128;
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
