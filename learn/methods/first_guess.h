#pragma once

#include "learn/solvers/ridge.h"

namespace lupi {

/// The ridge penalty of self-training. Coordinates have a spread of 1, so one value suits every kind of features.
inline constexpr double kSmootherPenalty = 1.5;

struct FirstGuess {
  Matrix scores;
  double evidence = 0;  ///< That the scores are more than noise, as a log-likelihood ratio.
};

/// A ridge classifier's scores for every row, learned from the labelled rows. Zero if there are none.
FirstGuess first_guess(const Matrix& z, const ClassLabels& labels, int classes);

/// From 0 to 1: how surely a second view can predict the main view's scores of its samples. One that cannot is not
/// about those samples, which is how noise and shuffled twins drop out.
double trust_in_view(const Ridge& smoother, const Matrix& main_scores);

}  // namespace lupi
