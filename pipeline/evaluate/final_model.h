#pragma once

#include "learn/classifier_file.h"
#include "pipeline/evaluate/evaluation.h"

namespace lupi {

/// Trains the model to save, on every label outside a given test set: the recommended method if it was evaluated,
/// else the one that cross-validates best. Test results play no part in the choice.
Classifier train_final_model(const LearningData& data, const Evaluation& evaluation, const ExperimentConfig& config,
                             Cache& cache, Observer& observer);

}  // namespace lupi
