#include "learn/methods/class_names.h"

#include "core/random.h"
#include "learn/methods/first_guess.h"
#include "learn/methods/pseudo_labels.h"
#include "learn/metrics.h"

namespace lupi {
namespace {

/// These rows in the space of the texts, with a length of 1.
Matrix embeddings_beside_texts(const TrainingSet& set, const RowNumbers& rows) {
  const ClassTexts& texts = *set.class_texts;
  const Features view = texts.in_teacher_view ? mean_rows(set.teacher->view.x, take(set.teacher->twins_of, rows))
                                              : take(set.main.x, rows);
  Matrix embeddings = view.middleCols(texts.first_column, texts.embeddings.cols()).cast<double>();
  for (auto row : embeddings.rowwise()) row.normalize();
  return embeddings;
}

}  // namespace

Matrix name_scores(const TrainingSet& set, const RowNumbers& rows) {
  Matrix texts = set.class_texts->embeddings.cast<double>();
  for (auto row : texts.rowwise()) row.normalize();
  const Matrix cosines = row_products(embeddings_beside_texts(set, rows), texts);

  constexpr int kCentringRounds = 3;
  constexpr double kSmoothingCount = 2;  // Keeps a class with one stray sample from weighing as much as the others.
  Matrix centred = cosines;
  for (int round = 0; round < kCentringRounds; ++round) {
    const ClassLabels guessed = row_argmax(centred);
    const Vector counts = class_counts(guessed, set.classes);
    const Vector weights = (counts(guessed).array() + kSmoothingCount).inverse();
    centred = cosines.rowwise() - weights.transpose() * cosines / weights.sum();
  }
  return standard_scores(centred);
}

// James and Stein's estimator, on the logarithms of the counts.
Vector likely_proportions(const Matrix& scores) {
  constexpr double kSpreadFromMistakes = 0.35;
  Eigen::ArrayXd logs = (class_counts(row_argmax(scores), static_cast<int>(scores.cols())).array() + 0.5).log();
  logs -= logs.mean();
  const double variance = logs.square().mean();
  if (variance <= kSpreadFromMistakes * kSpreadFromMistakes) return {};

  const Vector sizes = (logs * (1 - kSpreadFromMistakes * kSpreadFromMistakes / variance)).exp();
  return sizes / sizes.sum();
}

double name_agreement(const TrainingSet& set) {
  constexpr std::size_t kMostSamples = 2000;
  const RowNumbers rows = Random(0).sample(all_indices(set.main.x.rows()), kMostSamples);
  const Matrix scores = name_scores(set, rows);

  Matrix z = embeddings_beside_texts(set, rows);
  z.rowwise() -= RowVector(z.colwise().mean());
  z /= std::max(std::sqrt(z.rowwise().squaredNorm().mean()), 1e-12);
  const Ridge smoother(z, Vector::Ones(z.rows()), kSmootherPenalty);
  const Matrix clusters =
      pseudo_labels({{.smoother = &smoother, .rows = all_indices(z.rows())}}, ClassLabels(rows.size(), kUnlabelled),
                    scores, {.anchor_weight = 0, .likely_proportions = likely_proportions(scores)});
  return accuracy(clusters, row_argmax(scores));
}

}  // namespace lupi
