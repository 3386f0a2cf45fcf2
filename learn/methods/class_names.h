#pragma once

// What a set's class texts say of its samples, with no label.

#include "learn/indices.h"
#include "learn/training_set.h"

namespace lupi {

/// For these rows of a set with class texts: the cosine of each sample with each class's text, as standard scores.
/// Some texts are near every picture, so each column is centred, with the guessed classes weighted equally.
Matrix name_scores(const TrainingSet& set, const RowNumbers& rows);

/// The classes' proportions as these scores show them, drawn towards equal as far as the names' mistakes could
/// explain the differences. Empty if that is all the way.
Vector likely_proportions(const Matrix& scores);

/// Self-training starts from the names' guesses and then runs free, until it has found the samples' own clusters.
/// Returns the fraction of samples that are then still in the class that the names gave them.
double name_agreement(const TrainingSet& set);

/// Names that suit their pictures keep over 0.8 of them, and jargon or codes a half or less.
inline constexpr double kLeastNameAgreement = 0.65;

}  // namespace lupi
