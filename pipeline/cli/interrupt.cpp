#include "pipeline/cli/interrupt.h"

#include <csignal>

#include "core/parallel.h"
#include "extract/extractor.h"
#include "pipeline/console.h"

namespace lupi {
namespace {

class SaveOnInterrupt {
 public:
  static sigset_t signals() {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGUSR1);  // Ends the wait.
    return set;
  }

  /// Blocks the signals in this thread, and so in every thread that starts later.
  explicit SaveOnInterrupt(const fs::path& cache_root) {
    const sigset_t set = signals();
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
    cache_ = std::make_unique<Cache>(cache_root);
    waiter_ = std::jthread([this, set] {
      int number = 0;
      if (sigwait(&set, &number) != 0 || number == SIGUSR1) return;
      const std::string problem = problem_of([&] { cache_->flush(); });
      say("lupi: interrupted; {}", problem.empty() ? "finished work is in the cache" : problem);
      std::_Exit(128 + number);
    });
  }
  SaveOnInterrupt(const SaveOnInterrupt&) = delete;
  SaveOnInterrupt& operator=(const SaveOnInterrupt&) = delete;
  ~SaveOnInterrupt() { pthread_kill(waiter_.native_handle(), SIGUSR1); }

  Cache& cache() { return *cache_; }

 private:
  std::unique_ptr<Cache> cache_;
  std::jthread waiter_;
};

}  // namespace

void with_cache(const fs::path& root, int threads, const std::function<void(Cache&)>& work) {
  SaveOnInterrupt guard(root);
  with_threads(threads, [&] { work(guard.cache()); });
}

}  // namespace lupi
