#pragma once

#include "learn/indices.h"

namespace lupi {

struct Calibration {
  double inverse_temperature = 1;
  double loss = 0;  ///< The mean cross-entropy, with classes weighted equally.
};

/// The inverse temperature at which softmax(inverse_temperature * scores) fits held-out labels best. As in Platt's
/// method, the targets are softened by one sample's worth, so that it stays finite when every label is right.
Calibration calibrate(const Matrix& held_out_scores, const ClassLabels& labels);

}  // namespace lupi
