#include "learn/methods/class_names.h"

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
  return standard_scores(cosines.rowwise() - cosines.colwise().mean());
}

double name_agreement(const TrainingSet& set) {
  const RowNumbers rows = all_indices(set.main.x.rows());
  const Indices guessed = row_argmax(name_scores(set, rows));
  const Ridge smoother(embeddings_beside_texts(set, rows), Vector::Ones(std::ssize(rows)), 1);
  return accuracy(smoother.leave_one_out(one_hot(guessed, set.classes)), guessed);
}

}  // namespace lupi
