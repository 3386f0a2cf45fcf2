#include "learn/methods/pseudo_labels.h"

#include "learn/metrics.h"

namespace lupi {
namespace {

constexpr int kSelfTrainingRounds = 8;
constexpr double kLabelSharpness = 4;
constexpr std::array kPulls{0.95, 0.6};
constexpr double kLeastFirstPull =
    0.8;  ///< The first guess favours some classes by chance, whatever the true shares.

/// softmax(scores + offsets), with offsets that draw the class shares towards equal: Sinkhorn's iteration, damped
/// by `pull` as in unbalanced transport.
Matrix balanced_labels(const Matrix& scores, double pull) {
  const Matrix plain = softmax_rows(kLabelSharpness * standard_scores(scores));
  const auto classes = static_cast<double>(scores.cols());
  Vector factors = Vector::Ones(scores.cols());
  for (int step = 0; step < 20; ++step) {
    const Vector shares = plain.transpose() * (plain * factors).cwiseInverse() / static_cast<double>(scores.rows());
    factors = (classes * shares.array() + 1e-9).pow(-pull);
  }
  return (plain * factors).cwiseInverse().asDiagonal() * plain * factors.asDiagonal();
}

Matrix predict_from_others(const std::vector<PoolView>& views, const Matrix& targets) {
  Matrix sums = Matrix::Zero(targets.rows(), targets.cols());
  Vector weights = Vector::Zero(targets.rows());
  for (const auto& [smoother, rows, weight] : views) {
    sums(rows, Eigen::placeholders::all) += weight * smoother->leave_one_out(take(targets, rows));
    weights(rows).array() += weight;
  }
  return weights.cwiseInverse().asDiagonal() * sums;
}

}  // namespace

Matrix standard_scores(const Matrix& scores) {
  const Matrix centred = scores.colwise() - scores.rowwise().mean();
  return centred / std::max(centred.norm() / std::sqrt(centred.size()), 1e-12);
}

RowVector column_correlations(const Matrix& first, const Matrix& second) {
  const Matrix a = first.rowwise() - first.colwise().mean();
  const Matrix b = second.rowwise() - second.colwise().mean();
  return a.cwiseProduct(b).colwise().sum().array() /
         (a.colwise().norm().array() * b.colwise().norm().array() + 1e-12);
}

Matrix pseudo_labels(const std::vector<PoolView>& views, const Indices& labels, const Matrix& first_guess) {
  const auto classes = static_cast<int>(first_guess.cols());
  const Indices open = indices_where(std::ssize(labels), [&](int i) { return labels[i] == kUnlabelled; });
  Matrix targets = one_hot(labels, classes);
  if (open.empty()) return targets;
  const auto predict = [&](const Matrix& guesses) {
    targets(open, Eigen::placeholders::all) = guesses;
    return take(predict_from_others(views, targets), open);
  };
  const Matrix anchor = standard_scores(take(first_guess, open));
  // A handful of samples need not hold the classes in any proportion.
  const double enough = std::min(1.0, static_cast<double>(open.size()) / (4.0 * classes));

  std::vector<Matrix> results;
  Matrix merits(1, kPulls.size());
  for (const double pull : kPulls) {
    Matrix guesses = balanced_labels(anchor, enough * std::max(pull, kLeastFirstPull));
    for (int round = 0; round < kSelfTrainingRounds; ++round)
      guesses = balanced_labels(standard_scores(predict(guesses)) + anchor, enough * pull);
    const Matrix decided = one_hot(row_argmax(guesses), classes);
    const double explained = column_correlations(decided, predict(decided)).cwiseMax(0).cwiseAbs2().mean();
    merits(std::ssize(results)) = -20 * std::log(1.001 - explained);
    results.push_back(std::move(guesses));
  }
  const Matrix shares = softmax_rows(merits);
  targets(open, Eigen::placeholders::all) = shares(0) * results[0] + shares(1) * results[1];
  return targets;
}

}  // namespace lupi
