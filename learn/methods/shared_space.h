#pragma once

#include "learn/methods/binary.h"

namespace lupi {

/// The adaptive SVM (Yang, Yan and Hauptmann 2007), in the variable v = w - w_source:
///
///   minimise  |w - w_source|^2 + (C / N) sum hinge(y_i f(x_i))
HingeProblem adaptive_problem(const DesignMatrix& samples, const BinaryTask& task, double cost,
                              const Vector& source_weights);

}  // namespace lupi
