#include "learn/methods/transfer.h"

#include "core/random.h"
#include "learn/metrics.h"
#include "learn/splits.h"

namespace lupi {
namespace {

constexpr std::size_t kMostTransferRows = 1000;
constexpr double kMostRowsOfWeight = 100;  ///< What a source's class may weigh, in main samples.

Matrix class_means(const Matrix& x, const Indices& labels, int classes) {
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
    const Indices rows = sample_evenly(collection.labels, kMostTransferRows, random);
    Source source{map_(take(collection.view.x, rows)), take(collection.labels, rows), {}, {}, all_sources_.rows()};
    source.present = class_counts(source.labels, prepared.classes()).cwiseMin(1);
    if (source.present.sum() < 2) continue;
    const Matrix means = class_means(source.x, source.labels, prepared.classes());
    source.offsets = centred_on(means, source.present);
    source.x.rowwise() -= source.present.transpose() * means / source.present.sum();
    all_sources_.conservativeResize(all_sources_.rows() + source.x.rows(), Eigen::NoChange);
    all_sources_.bottomRows(source.x.rows()) = source.x;
    sources_.push_back(std::move(source));
  }
  source_products_ = gram(all_sources_);
}

// The sum over classes of <main offset, source offset>, in standard deviations of what chance would give: with the
// source's offsets pointing anywhere that its samples do, and, given enough classes, with its classes permuted.
double DomainTransfer::agreement(const Source& source, const Matrix& main_offsets) {
  const Matrix own = centred_on(main_offsets, source.present);
  const Matrix products = row_products(own, source.offsets);
  const double classes = source.present.sum();
  double variance = row_products(source.x, own).squaredNorm() / source.x.squaredNorm() *
                    source.offsets.squaredNorm() / (classes - 1);
  if (classes >= 4) variance = std::max(variance, products.squaredNorm() / (classes - 1));
  return variance > 0 ? products.trace() / std::sqrt(variance) : 0;
}

std::optional<DomainTransfer::Result> DomainTransfer::fit(const Indices& samples) const {
  if (sources_.empty()) return std::nullopt;
  const int classes = prepared_.classes();
  Random random(0);
  const Indices rows = take(samples, sample_evenly(take(prepared_.labels(), samples), kMostTransferRows, random));
  Indices labels = take(prepared_.labels(), rows);
  Matrix x = take(main_, rows);
  const Matrix means = class_means(x, labels, classes);
  const Index n = x.rows();
  const Index total = n + all_sources_.rows();

  Vector weights(total);
  weights.head(n) = balancing_weights(labels, classes);
  Vector covered = Vector::Zero(classes);
  Result result;
  for (const Source& source : sources_) {
    const double trust = std::clamp(agreement(source, means) - 1, 0.0, 1.0);
    result.weight = std::max(result.weight, trust);
    if (trust > 0) covered = covered.cwiseMax(source.present);
    const double thinning =
        std::min(1.0, kMostRowsOfWeight * source.present.sum() / static_cast<double>(source.x.rows()));
    weights.segment(n + source.first, source.x.rows()) =
        std::max(trust * trust, 1e-9) * thinning * balancing_weights(source.labels, classes);
    labels.insert(labels.end(), source.labels.begin(), source.labels.end());
  }
  if (result.weight == 0) return std::nullopt;

  const RowVector centre = covered.transpose() * means / covered.sum();
  x.rowwise() -= centre;
  Matrix kernel = Matrix::Zero(total, total);
  kernel.topLeftCorner(n, n) = (1 + rho_) * gram(x);
  kernel.bottomLeftCorner(total - n, n) = row_products(all_sources_, x);
  kernel.bottomRightCorner(total - n, total - n) = source_products_;
  for (const Source& source : sources_)
    kernel.block(n + source.first, n + source.first, source.x.rows(), source.x.rows()) *= 1 + rho_;
  kernel.diagonal() += weights.cwiseInverse();
  const Matrix targets = one_hot(labels, classes).rowwise() - covered.transpose() / covered.sum();
  const Matrix coefficients = Cholesky(kernel).solve(targets);
  Matrix w = (1 + rho_) * column_products(x, coefficients.topRows(n)) +
             column_products(all_sources_, coefficients.bottomRows(total - n));

  // Classes that no source has learn from the main view alone.
  const Matrix alone =
      (1 + rho_) * column_products(x, Cholesky(kernel.topLeftCorner(n, n)).solve(targets.topRows(n)));
  w = w * covered.asDiagonal() + alone * (1 - covered.array()).matrix().asDiagonal();
  result.model = {{{map_, w}}, covered.transpose() / covered.sum() - product(centre, w)};
  return result;
}

}  // namespace lupi
