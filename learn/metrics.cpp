#include "learn/metrics.h"

#include "learn/algebra.h"

namespace lupi {
namespace {

Vector hits(const Matrix& scores, const ClassLabels& labels) {
  const Indices predicted = row_argmax(scores);
  return Vector::NullaryExpr(scores.rows(), [&](Index i) { return predicted[i] == labels[i] ? 1.0 : 0.0; });
}

}  // namespace

double accuracy(const Matrix& scores, const ClassLabels& labels) { return hits(scores, labels).mean(); }

double balanced_accuracy(const Matrix& scores, const ClassLabels& labels) {
  return hits(scores, labels).cwiseProduct(balancing_weights(labels, static_cast<int>(scores.cols()))).mean();
}

double average_precision(const Vector& scores, const ClassLabels& labels, int positive) {
  Indices order = all_indices(scores.size());
  std::ranges::sort(order, std::greater<>(), [&](int i) { return scores[i]; });

  double area = 0;
  double found = 0;
  double found_before = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    found += labels[order[rank]] == positive ? 1 : 0;
    if (rank + 1 < order.size() && scores[order[rank + 1]] == scores[order[rank]]) continue;
    area += (found - found_before) * found / static_cast<double>(rank + 1);
    found_before = found;
  }
  return found > 0 ? area / found : 0;
}

double mean_average_precision(const Matrix& scores, const ClassLabels& labels) {
  const auto classes = static_cast<int>(scores.cols());
  double total = 0;
  for (int c = 0; c < classes; ++c) total += average_precision(scores.col(c), labels, c);
  return total / static_cast<double>((class_counts(labels, classes).array() > 0).count());
}

Vector class_counts(const ClassLabels& labels, int classes) {
  Vector counts = Vector::Zero(classes);
  for (const int label : labels) {
    if (label >= 0) ++counts[label];
  }
  return counts;
}

Vector balancing_weights(const ClassLabels& labels, int classes) {
  const Vector counts = class_counts(labels, classes);
  const double mean_class_size = counts.sum() / static_cast<double>((counts.array() > 0).count());
  return Vector::NullaryExpr(std::ssize(labels),
                             [&](Index i) { return labels[i] >= 0 ? mean_class_size / counts[labels[i]] : 0.0; });
}

Matrix one_hot(const ClassLabels& labels, int classes) {
  return Matrix::NullaryExpr(std::ssize(labels), classes,
                             [&](Index i, Index c) { return labels[i] == c ? 1.0 : 0.0; });
}

}  // namespace lupi
