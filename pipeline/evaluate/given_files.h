#pragma once

#include "pipeline/evaluate/trials.h"

namespace lupi {

/// Trials from a file in the form of splits.csv, and that file from trials.
std::vector<Trial> read_splits(const fs::path& path, const MainItems& main);
std::string splits_csv(const std::vector<Trial>& trials, const MainItems& main);

/// Someone else's method: for each trial, a row of class scores for each of its test items.
std::vector<Matrix> read_scores(const fs::path& path, const std::vector<Trial>& trials, const MainItems& main);

}  // namespace lupi
