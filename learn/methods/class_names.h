#pragma once

// What a set's class texts say of its samples, with no label.

#include "learn/indices.h"
#include "learn/training_set.h"

namespace lupi {

/// For these rows of a set with class texts: the cosine of each sample with each class's text. Some texts are near
/// every picture, so each class is centred on these rows.
Matrix name_scores(const TrainingSet& set, const RowNumbers& rows);

/// How well the names' guesses follow the samples' own clusters, from 0 to 1.
double name_agreement(const TrainingSet& set);

/// Below this, a model that rests on the names alone is probably poor.
inline constexpr double kLeastNameAgreement = 0.6;

}  // namespace lupi
