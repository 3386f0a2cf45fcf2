#pragma once

#include "pipeline/config/request.h"

namespace lupi {

/// `name` is for errors, and relative paths start from `base`.
Request parse_experiment_file(std::string_view toml, const std::string& name, const fs::path& base);

/// An experiment file that asks for this experiment. It never gives leave to overwrite a file, which is for one
/// command only.
std::string to_toml(const Experiment& experiment);

/// The same, with only what shapes results.
std::string to_toml(const ExperimentConfig& config);

}  // namespace lupi
