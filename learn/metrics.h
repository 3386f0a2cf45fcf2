#pragma once

#include "learn/indices.h"

namespace lupi {

double accuracy(const Matrix& scores, const ClassLabels& labels);

/// The mean, over the classes that occur, of the fraction of each that is classified right.
double balanced_accuracy(const Matrix& scores, const ClassLabels& labels);

/// The area under the precision-recall steps of one class; tied scores make one step.
double average_precision(const Vector& scores, const ClassLabels& labels, int positive);

/// Its mean over the classes that occur.
double mean_average_precision(const Matrix& scores, const ClassLabels& labels);

/// How many samples have each label. Unlabelled ones are not counted.
Vector class_counts(const ClassLabels& labels, int classes);

/// Weights with a mean of 1 under which every class that occurs weighs the same.
Vector balancing_weights(const ClassLabels& labels, int classes);

/// A 1 in each row's class.
Matrix one_hot(const ClassLabels& labels, int classes);

}  // namespace lupi
