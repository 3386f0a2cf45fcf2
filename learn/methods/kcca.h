#pragma once

#include "learn/algebra.h"

namespace lupi {

/// The projection of `own` onto its regularised canonical variates with `other`, each scaled by its correlation.
/// With covariances C and  S = C_own + ridge I,  T = C_other + ridge I,  it is  S^-1 C_cross T^(-1/2),  which
/// equals that projection up to a rotation. An SVM is blind to rotation, so no eigenvectors are needed.
Matrix canonical_projection(const Matrix& own, const Matrix& other, double ridge);

}  // namespace lupi
