#include "learn/methods/pseudo_labels.h"

#include "learn/metrics.h"

namespace lupi {
namespace {

// How hard the class proportions are drawn towards equal. 1 would make them equal, and 0 would leave them.
constexpr double kStrongPull = 0.95;
constexpr double kWeakPull = 0.6;

/// softmax(scores + offsets), with offsets that draw the class proportions towards a target: Sinkhorn's iteration,
/// damped by `pull` as in unbalanced transport. `relative_sizes` is all ones for equal proportions.
Matrix balanced_labels(const Matrix& scores, double pull, const Vector& relative_sizes) {
  constexpr double kInverseTemperature =
      4;  // On scores with a spread of 1, so that clear cases are nearly one-hot.
  constexpr int kSinkhornSteps = 20;
  constexpr double kLeastProportion = 1e-9;  // Keeps the factor of an empty class finite.

  const Matrix plain = softmax_rows(kInverseTemperature * standard_scores(scores));
  const auto classes = static_cast<double>(scores.cols());
  Vector factors = Vector::Ones(scores.cols());
  for (int step = 0; step < kSinkhornSteps; ++step) {
    const Vector proportions =
        plain.transpose() * (plain * factors).cwiseInverse() / static_cast<double>(scores.rows());
    factors = (classes * proportions.array() / relative_sizes.array() + kLeastProportion).pow(-pull);
  }
  return (plain * factors).cwiseInverse().asDiagonal() * plain * factors.asDiagonal();
}

/// The weighted mean of the views' leave-one-out predictions of the targets.
Matrix predict_from_others(const std::vector<PoolView>& views, const Matrix& targets) {
  Matrix sums = Matrix::Zero(targets.rows(), targets.cols());
  Vector weights = Vector::Zero(targets.rows());
  for (const auto& [smoother, rows, weight] : views) {
    sums(rows, Eigen::placeholders::all) += weight * smoother->leave_one_out(take(targets, rows));
    weights(rows).array() += weight;
  }
  return weights.cwiseInverse().asDiagonal() * sums;
}

/// Self-training on one pool. Matrices of guesses have a row for each unlabelled sample.
class SelfTrainer {
 public:
  SelfTrainer(const std::vector<PoolView>& views, const ClassLabels& labels, const Matrix& first_guess,
              double anchor_weight)
      : views_(views),
        classes_(static_cast<int>(first_guess.cols())),
        unlabelled_(indices_where(std::ssize(labels), [&](int i) { return labels[i] == kUnlabelled; })),
        known_(one_hot(labels, classes_)),
        anchor_(standard_scores(take(first_guess, unlabelled_))),
        anchor_weight_(anchor_weight) {}

  Matrix guesses(double pull, const Vector& relative_sizes) const {
    constexpr int kRounds = 8;
    // The first guess favours some classes by chance, whatever the true proportions.
    constexpr double kLeastFirstPull = 0.8;
    // Fewer samples than this need not hold the classes in any proportion, so the pull fades.
    constexpr double kSamplesPerClassForFullPull = 4;

    const double fade =
        std::min(1.0, static_cast<double>(unlabelled_.size()) / (kSamplesPerClassForFullPull * classes_));
    Matrix current = balanced_labels(anchor_, fade * std::max(pull, kLeastFirstPull), relative_sizes);
    for (int round = 0; round < kRounds; ++round)
      current = balanced_labels(standard_scores(predict(current)) + anchor_weight_ * anchor_, fade * pull,
                                relative_sizes);
    return current;
  }

  /// How well the views can predict the guessed classes, as the log-likelihood of a regression.
  /// Each class counts with its size to the power `size_exponent`: 0 favours equal classes, and 1 merged ones.
  double merit(const Matrix& guesses, double size_exponent) const {
    constexpr double kHalfOfEffectiveSamples = 20;  // Fixed, since the guesses are far from independent.
    constexpr double kJustOverOne = 1.001;          // Keeps a perfect fit finite.

    const Matrix decided = one_hot(row_argmax(guesses), classes_);
    const RowVector by_class = column_correlations(decided, predict(decided)).cwiseMax(0).cwiseAbs2();
    const RowVector weights = decided.colwise().sum().array().pow(size_exponent);
    const double explained = by_class.dot(weights) / weights.sum();
    return -kHalfOfEffectiveSamples * std::log(kJustOverOne - explained);
  }

  /// A row for every sample: its label, or else its guess.
  Matrix targets(const Matrix& guesses) const {
    Matrix all = known_;
    all(unlabelled_, Eigen::placeholders::all) = guesses;
    return all;
  }

 private:
  Matrix predict(const Matrix& guesses) const {
    return take(predict_from_others(views_, targets(guesses)), unlabelled_);
  }

  const std::vector<PoolView>& views_;
  int classes_;
  RowNumbers unlabelled_;
  Matrix known_;
  Matrix anchor_;  ///< The first guess, which every round adds, so that the labels do not drift.
  double anchor_weight_;
};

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

Matrix pseudo_labels(const std::vector<PoolView>& views, const ClassLabels& labels, const Matrix& first_guess,
                     const SelfTrainingOptions& options) {
  const Index classes = first_guess.cols();
  if (std::ranges::count(labels, kUnlabelled) == 0) return one_hot(labels, static_cast<int>(classes));

  std::vector<Vector> targets{Vector::Ones(classes)};
  if (options.likely_proportions.size() > 0)
    targets.emplace_back(static_cast<double>(classes) * options.likely_proportions);
  const SelfTrainer training(views, labels, first_guess, options.anchor_weight);
  std::vector<Matrix> candidates;
  for (const Vector& relative_sizes : targets) {
    for (const double pull : {kStrongPull, kWeakPull}) candidates.push_back(training.guesses(pull, relative_sizes));
  }

  constexpr double kNeutralSizeExponent = 0.25;
  const double size_exponent = options.trusts_proportions ? kNeutralSizeExponent : 0;
  Matrix merits(1, std::ssize(candidates));
  for (Index c = 0; c < merits.size(); ++c) merits(c) = training.merit(candidates[c], size_exponent);
  const Matrix weights = softmax_rows(merits);
  Matrix blend = weights(0) * candidates[0] + weights(1) * candidates[1];
  for (Index c = 2; c < weights.size(); ++c) blend += weights(c) * candidates[c];
  return training.targets(blend);
}

}  // namespace lupi
