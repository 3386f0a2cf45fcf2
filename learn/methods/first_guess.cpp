#include "learn/methods/first_guess.h"

#include "learn/methods/pseudo_labels.h"
#include "learn/metrics.h"

namespace lupi {

FirstGuess first_guess(const Matrix& z, const ClassLabels& labels, int classes) {
  const RowNumbers known = indices_where(std::ssize(labels), [&](int i) { return labels[i] != kUnlabelled; });
  if (known.empty()) return {.scores = Matrix::Zero(z.rows(), classes)};
  const ClassLabels known_labels = take(labels, known);
  const Matrix x = take(z, known);
  const Matrix targets = one_hot(known_labels, classes);

  const Evidence evidence = linear_evidence(x, targets);
  const Ridge ridge(x, balancing_weights(known_labels, classes), evidence.penalty);
  return {.scores = ridge.fit(targets).scores(z), .evidence = evidence.log_ratio};
}

double trust_in_view(const Ridge& smoother, const Matrix& main_scores) {
  // In standard deviations of chance: a link up to the first could be luck, and the second leaves no doubt.
  constexpr double kNoTrustBelow = 2;
  constexpr double kFullTrustFrom = 5;

  const double correlation = column_correlations(main_scores, smoother.leave_one_out(main_scores)).mean();
  const double link = correlation * std::sqrt(main_scores.rows() * (main_scores.cols() - 1));
  return std::clamp((link - kNoTrustBelow) / (kFullTrustFrom - kNoTrustBelow), 0.0, 1.0);
}

}  // namespace lupi
