#pragma once

#include "pipeline/cache/cache.h"

namespace lupi {

/// Runs `work` with a cache and a budget of threads. Meanwhile Ctrl-C, SIGTERM and a hangup cancel any Slurm job,
/// save what the cache holds and end the process, whatever the workers are doing.
void with_cache(const fs::path& root, std::optional<int> threads, const std::function<void(Cache&)>& work);

}  // namespace lupi
