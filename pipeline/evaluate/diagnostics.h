#pragma once

// Further trainings that explain an evaluation. Nothing is chosen from them.

#include "pipeline/evaluate/evaluation.h"

namespace lupi {

/// 1 - margin for each row of scores, where the margin is half the lead of the true class over the best other.
Vector deviations_of(const Matrix& scores, const Indices& labels);

/// How the baseline does on the privileged view alone, on the first split's training side.
struct PrivilegedViewCheck {
  double held_out_accuracy = std::numeric_limits<double>::quiet_NaN();
  Vector training_deviations{};
  Vector held_out_deviations{};
};

PrivilegedViewCheck check_privileged_view(const Dataset& data, const Trials& trials);

/// A warning if the saved model rests on names that do not fit the pictures.
Strings check_class_names(const LearningData& data, const ExperimentConfig& config);

/// A solver's accuracy from round to round, on one binary task of the first split.
struct TracedSolver {
  const SolverTrace* trace = nullptr;
  Task task;
  Matrix accuracies;  ///< A row for each of the trace's curves.
};

/// For each evaluated method that offers a trace.
std::vector<TracedSolver> trace_solvers(const Dataset& data, const Evaluation& evaluation, Cache& cache);

}  // namespace lupi
