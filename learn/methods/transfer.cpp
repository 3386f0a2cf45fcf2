#include "learn/methods/transfer.h"

#include "core/random.h"
#include "learn/metrics.h"
#include "learn/splits.h"

namespace lupi {
namespace {

/// Of each source and of the main view, since the factorisation is cubic in their total.
constexpr std::size_t kMostTransferRows = 1000;

Matrix class_means(const Matrix& x, const ClassLabels& labels, int classes) {
  return class_counts(labels, classes).cwiseMax(1).cwiseInverse().asDiagonal() *
         column_products(one_hot(labels, classes), x);
}

/// The rows that are present, less their mean; zero for the others.
Matrix centred_on(const Matrix& means, const Vector& present) {
  return present.asDiagonal() * (means.rowwise() - present.transpose() * means / present.sum());
}

}  // namespace

DomainTransfer::DomainTransfer(const PreparedSet& prepared, FeatureMap map, double rho)
    : prepared_(prepared),
      map_(std::move(map)),
      rho_(rho),
      main_(map_(take(prepared.set().main.x, prepared.labelled()))),
      all_sources_(0, main_.cols()) {
  Random random(0);
  for (const Unpaired& collection : prepared.set().unpaired) {
    if (!collection.same_space || collection.labels.empty()) continue;
    const RowNumbers rows = sample_evenly(collection.labels, kMostTransferRows, random);
    const ClassLabels labels = take(collection.labels, rows);
    const Vector present = class_counts(labels, prepared.classes()).cwiseMin(1);
    if (present.sum() < 2) continue;

    Matrix x = map_(take(collection.view.x, rows));
    const Matrix means = class_means(x, labels, prepared.classes());
    x.rowwise() -= present.transpose() * means / present.sum();

    const Index first = all_sources_.rows();
    all_sources_.conservativeResize(first + x.rows(), Eigen::NoChange);
    all_sources_.bottomRows(x.rows()) = x;
    sources_.push_back({.x = std::move(x),
                        .labels = labels,
                        .offsets = centred_on(means, present),
                        .present = present,
                        .first = first});
  }
  source_products_ = gram(all_sources_);
}

// The sum over classes of <main offset, source offset>, in standard deviations of what chance would give: with the
// source's offsets pointing anywhere that its samples do, and, given enough classes, with its classes permuted.
double DomainTransfer::agreement(const Source& source, const Matrix& main_means) {
  constexpr double kFewestClassesToPermute = 4;
  const Matrix own = centred_on(main_means, source.present);
  const Matrix products = row_products(own, source.offsets);
  const double classes = source.present.sum();

  double variance = row_products(source.x, own).squaredNorm() / source.x.squaredNorm() *
                    source.offsets.squaredNorm() / (classes - 1);
  if (classes >= kFewestClassesToPermute) variance = std::max(variance, products.squaredNorm() / (classes - 1));
  return variance > 0 ? products.trace() / std::sqrt(variance) : 0;
}

DomainTransfer::Weighting DomainTransfer::weigh(const ClassLabels& labels, const Matrix& main_means) const {
  constexpr double kNoTrustBelow = 1;          // Standard deviations of agreement. One more earns full trust.
  constexpr double kMostWeightPerClass = 100;  // In main samples, so that a large source does not drown them.
  constexpr double kLeastWeight = 1e-9;        // The ridge is the weight's inverse, and must be finite.

  const int classes = prepared_.classes();
  const Index n = std::ssize(labels);
  Weighting result{.weights = Vector(n + all_sources_.rows()), .covered = Vector::Zero(classes)};
  result.weights.head(n) = balancing_weights(labels, classes);
  for (const Source& source : sources_) {
    const double trust = std::clamp(agreement(source, main_means) - kNoTrustBelow, 0.0, 1.0);
    result.most_trust = std::max(result.most_trust, trust);
    if (trust > 0) result.covered = result.covered.cwiseMax(source.present);

    const double thinning =
        std::min(1.0, kMostWeightPerClass * source.present.sum() / static_cast<double>(source.x.rows()));
    result.weights.segment(n + source.first, source.x.rows()) =
        std::max(trust * trust, kLeastWeight) * thinning * balancing_weights(source.labels, classes);
  }
  return result;
}

Matrix DomainTransfer::kernel_matrix(const Matrix& x, const Vector& weights) const {
  const Index n = x.rows();
  const Index source_rows = all_sources_.rows();
  Matrix kernel = Matrix::Zero(n + source_rows, n + source_rows);
  kernel.topLeftCorner(n, n) = (1 + rho_) * gram(x);
  kernel.bottomLeftCorner(source_rows, n) = row_products(all_sources_, x);
  kernel.bottomRightCorner(source_rows, source_rows) = source_products_;
  for (const Source& source : sources_)
    kernel.block(n + source.first, n + source.first, source.x.rows(), source.x.rows()) *= 1 + rho_;
  kernel.diagonal() += weights.cwiseInverse();
  return kernel;
}

std::optional<DomainTransfer::Result> DomainTransfer::fit(const SampleNumbers& samples) const {
  if (sources_.empty()) return std::nullopt;

  const int classes = prepared_.classes();
  Random random(0);
  const SampleNumbers drawn =
      take(samples, sample_evenly(take(prepared_.labels(), samples), kMostTransferRows, random));
  ClassLabels labels = take(prepared_.labels(), drawn);
  Matrix x = take(main_, drawn);
  const Matrix means = class_means(x, labels, classes);
  const auto [weights, covered, most_trust] = weigh(labels, means);
  if (most_trust == 0) return std::nullopt;

  // Kernel ridge regression on the main samples, centred as the sources are, and the sources' rows.
  const Index n = x.rows();
  const RowVector centre = covered.transpose() * means / covered.sum();
  x.rowwise() -= centre;
  for (const Source& source : sources_) labels.insert(labels.end(), source.labels.begin(), source.labels.end());
  const Matrix kernel = kernel_matrix(x, weights);
  const Matrix targets = one_hot(labels, classes).rowwise() - covered.transpose() / covered.sum();
  const Matrix coefficients = Cholesky(kernel).solve(targets);
  Matrix w = (1 + rho_) * column_products(x, coefficients.topRows(n)) +
             column_products(all_sources_, coefficients.bottomRows(all_sources_.rows()));

  // Classes that no source has learn from the main view alone.
  const Matrix alone =
      (1 + rho_) * column_products(x, Cholesky(kernel.topLeftCorner(n, n)).solve(targets.topRows(n)));
  w = w * covered.asDiagonal() + alone * (1 - covered.array()).matrix().asDiagonal();

  const RowVector bias = covered.transpose() / covered.sum() - product(centre, w);
  return Result{.model = {.terms = {{.map = map_, .weights = w}}, .bias = bias}, .weight = most_trust};
}

}  // namespace lupi
