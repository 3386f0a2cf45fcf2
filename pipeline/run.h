#pragma once

#include "pipeline/run_result.h"

namespace lupi {

/// Has other processes put the missing pieces of one stage of this experiment into the cache.
using Delegator = std::function<void(Stage, const Experiment&, const std::vector<std::uint64_t>& missing)>;

/// Does every stage up to `last`, reusing whatever the cache holds, and writes the output folder if there is one.
RunResult run_experiment(const Experiment& experiment, Stage last, Cache& cache, Observer& observer,
                         const Delegator& delegator = {});

}  // namespace lupi
