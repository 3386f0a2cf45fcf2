#pragma once

#include "pipeline/cache/cache.h"
#include "pipeline/config/experiment.h"

namespace lupi {

/// Not among an experiment's options: what sbatch is told comes from the user, and never from a file.
struct SlurmOptions {
  int tasks = 0;  ///< 0 is no Slurm.
  Strings sbatch{};
};

/// Runs `command`, extract or evaluate, as a job array on the shared cache, and waits for it. Only the tasks that
/// hold one of the missing pieces are submitted. Throws unless every one of them finishes.
void run_job_array(const SlurmOptions& slurm, const std::string& command, Experiment experiment,
                   const std::vector<std::uint64_t>& missing, Cache& cache);

/// For a process that is about to end on a signal: cancels the job array that another thread waits for, if there is
/// one. No call of `run_job_array` submits or returns after it. Throws if the job may live on.
void cancel_job_array();

}  // namespace lupi
