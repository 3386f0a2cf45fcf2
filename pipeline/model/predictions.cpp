#include "pipeline/model/predictions.h"

#include "core/csv.h"

namespace lupi {

Matrix class_probabilities(const Classifier& classifier, const ItemFeatures& features, const Indices& items) {
  return classifier.model.probabilities(score_items(classifier.model, features, items));
}

Indices predicted_counts(const Predictions& predictions) {
  Indices counts(predictions.classes.size());
  for (const int best : row_argmax(predictions.probabilities)) ++counts[best];
  return counts;
}

std::string predictions_csv(const Predictions& predictions, double min_score) {
  std::string text = "id,label,score\n";
  for (Index i = 0; i < predictions.probabilities.rows(); ++i) {
    Index best = 0;
    const double score = predictions.probabilities.row(i).maxCoeff(&best);
    text += csv_line(
        {predictions.ids[i], score >= min_score ? predictions.classes[best] : "", fmt::format("{:.6f}", score)});
  }
  return text;
}

}  // namespace lupi
