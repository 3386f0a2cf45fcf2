#pragma once

#include <functional>

#include "core/matrix.h"

namespace lupi {

/// Returns the value at a point, and sets the gradient there.
using Objective = std::function<double(const Vector& point, Vector& gradient)>;

struct Summary {
  enum class Outcome {
    converged,
    iteration_limit,
    line_search_failed,  ///< The gradient promised a lower value, and no step found one.
    not_finite,          ///< NaN or infinity stood in the way.
  };

  Outcome outcome = Outcome::iteration_limit;
  int iterations = 0;
  double objective = 0;

  bool converged() const { return outcome == Outcome::converged; }
};

struct LbfgsOptions {
  int max_iterations = 500;
  /// Stops when five iterations together lower the objective by less than this fraction of it.
  double tolerance = 1e-5;
  double first_step = 1;  ///< Its length.
};

/// Limited-memory BFGS with a line search for the weak Wolfe conditions (Nocedal and Wright, algorithm 7.5).
Summary minimise(const Objective& objective, Vector& point, const LbfgsOptions& options = {});

}  // namespace lupi
