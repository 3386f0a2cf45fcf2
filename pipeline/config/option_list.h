#pragma once

#include "core/option_table.h"
#include "pipeline/config/experiment.h"

namespace lupi {

/// An experiment with its options bound to it: the one place where each flag, which is also a key of experiment
/// files, gets its name, limits and help. The repeatable ones (sources, settings, scores) are in request.h.
struct ExperimentOptions {
  Experiment experiment{};
  SourceSpec for_privileged{};  ///< What applies to each privileged source that does not say otherwise.
  fs::path base{};              ///< The folder that relative paths in a recipe start from.

  void declare(OptionTable& table);
  /// Only the options that shape results.
  void declare_config(OptionTable& table);
};

const OptionList& experiment_options();

}  // namespace lupi
