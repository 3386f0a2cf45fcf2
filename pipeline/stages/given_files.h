#pragma once

#include "pipeline/stages/plan.h"

namespace lupi {

/// Someone else's method: for each trial, a row of class scores for each of its test items.
std::vector<Matrix> read_scores(const fs::path& path, const std::vector<Trial>& trials, const Assembly& assembly);

}  // namespace lupi
