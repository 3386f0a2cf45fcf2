#pragma once

#include "pipeline/cli/slurm.h"

namespace lupi {

/// What the user's `--sbatch` asks of one job array.
struct SbatchRequest {
  Strings words;  ///< To pass on, after lupi's own options.
  std::string
      throttle;  ///< The end of their --array, such as "%4": lupi lists the tasks, as it knows which are missing.
  bool sets_cpus = false;  ///< By --cpus-per-gpu, beside which sbatch accepts no --cpus-per-task.
};

/// Without `with_gpus`, every option that asks for a GPU is left out. An --array that disagrees with --slurm is a
/// UsageError.
SbatchRequest sbatch_request(const SlurmOptions& slurm, bool with_gpus);

}  // namespace lupi
