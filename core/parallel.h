#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace lupi {

/// Calls `body` for each index, on the threads of the current budget. Calls may nest and share that budget.
/// The first exception cancels what has not started, and is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

/// Runs `work` with a budget of `threads`; 0 is every core that the process may use.
void with_threads(int threads, const std::function<void()>& work);

int thread_budget();

/// Runs `work` on each index in order, each thread taking the next when it is free.
inline void in_turn(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  parallel_for(thread_budget(), [&](std::size_t) {
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

}  // namespace lupi
