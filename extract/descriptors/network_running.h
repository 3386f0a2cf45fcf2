// What the extractors that run a network share.

#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

namespace lupi {

/// Batches take turns on a GPU, so that its memory does not grow with the number of threads that prepare them. The
/// turn lasts as long as the lock. On the CPU there is no waiting.
inline std::unique_lock<std::mutex> wait_for_device(const std::string& device) {
  static std::mutex turn;
  if (device == "cpu") return {};
  return std::unique_lock(turn);
}

/// Loaded on first use, by one thread: a run that finds everything in the cache needs neither weights nor LibTorch.
template <class Loaded>
class LoadedOnce {
 public:
  const Loaded& get(const std::function<Loaded()>& load) const {
    const std::scoped_lock lock(loading_);
    if (failure_) std::rethrow_exception(failure_);
    if (loaded_) return *loaded_;

    try {
      loaded_ = load();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    return *loaded_;
  }

 private:
  mutable std::mutex loading_;
  mutable std::optional<Loaded> loaded_;
  mutable std::exception_ptr failure_;  ///< Kept, so that the other threads do not try again.
};

}  // namespace lupi
