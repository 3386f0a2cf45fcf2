#include "core/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace lupi {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  // Isolation keeps a waiting thread from starting an outer task, which would multiply peak memory. A context of
  // its own keeps a failure elsewhere from cutting this loop short and leaving its caller with missing results.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, count, body, context);
  });
}

void with_threads(int threads, const std::function<void()>& work) {
  tbb::task_arena arena(threads > 0 ? std::min(threads, thread_budget()) : thread_budget());
  arena.execute(work);
}

int thread_budget() { return tbb::this_task_arena::max_concurrency(); }

}  // namespace lupi
