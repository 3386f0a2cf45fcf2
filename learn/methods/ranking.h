#pragma once

#include "learn/methods/paired_hinge.h"

namespace lupi {

/// The ranking SVM (Joachims 2002), and rank transfer (Sharmanska, Quadrianto and Lampert 2013):
///
///   minimise  |w|^2 / 2 + C sum over positive i and negative j of max(0, margin_ij - (f_i - f_j))
///
/// The margin is 1, or the teacher's f*_i - f*_j where `teacher_scores` has both; pairs whose margin is not above
/// 0.1 are left out. Of more than 50,000 pairs, a seeded sample stands for all.
HingeProblem ranking_problem(const DesignMatrix& samples, const BinaryTask& task, double cost,
                             const Vector& teacher_scores);

}  // namespace lupi
