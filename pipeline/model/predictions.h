#pragma once

#include "learn/classifier_file.h"
#include "learn/dataset.h"

namespace lupi {

struct Predictions {
  Strings ids;
  Strings classes;
  Matrix probabilities;  ///< A row for each id, and a column for each class.
};

/// A row for each of these items.
Matrix class_probabilities(const Classifier& classifier, const ItemFeatures& features, const Indices& items);

/// How many items have each class as their most probable.
Indices predicted_counts(const Predictions& predictions);

/// `id,label,score`. A label whose probability is below `min_score` is left empty.
std::string predictions_csv(const Predictions& predictions, double min_score);

}  // namespace lupi
