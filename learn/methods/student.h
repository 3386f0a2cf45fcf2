#pragma once

#include "learn/method.h"
#include "learn/methods/teacher.h"

namespace lupi {

/// Generalised distillation (Lopez-Paz et al. 2016): a teacher labels the pool, and a ridge classifier on the main
/// view, the student, learns from all of it. Cross-validation chooses the student's penalty and its temperature.
Fit train_student(const PreparedSet& prepared, const TrainOptions& options, const TeacherInputs& inputs);

/// Rough seconds of one core for train_student.
double student_seconds(const ProblemSize& size);

}  // namespace lupi
