#pragma once

#include "learn/classifier_file.h"
#include "pipeline/stages/evaluation.h"

namespace lupi {

/// Trains the model to save, on every label outside a given test set: auto if it is among the methods, else the one
/// that cross-validates best. Test results play no part in the choice.
Classifier train_final_model(const Assembly& assembly, const Plan& plan, const Results& results,
                             const Experiment& experiment, Cache& cache);

}  // namespace lupi
