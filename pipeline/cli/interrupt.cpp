#include "pipeline/cli/interrupt.h"

#include <csignal>

#include "core/parallel.h"
#include "extract/extractor.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/slurm.h"

namespace lupi {
namespace {

class SaveOnInterrupt {
 public:
  static sigset_t signals() {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGUSR1);  // Wakes the waiting thread, to see whether it should stop.

    // A blocked signal arrives even if it is ignored, as a hangup is under nohup.
    struct sigaction on_hangup{};
    sigaction(SIGHUP, nullptr, &on_hangup);
    if (on_hangup.sa_handler != SIG_IGN) sigaddset(&set, SIGHUP);
    return set;
  }

  /// Blocks the signals in this thread, and so in every thread that starts later.
  explicit SaveOnInterrupt(const fs::path& cache_root) {
    const sigset_t set = signals();
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
    cache_ = std::make_unique<Cache>(cache_root);
    waiter_ = std::jthread([this, set](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        int number = 0;
        if (sigwait(&set, &number) == 0 && number != SIGUSR1) save_and_exit(number);
      }
    });
  }
  SaveOnInterrupt(const SaveOnInterrupt&) = delete;
  SaveOnInterrupt& operator=(const SaveOnInterrupt&) = delete;
  ~SaveOnInterrupt() {
    waiter_.request_stop();
    pthread_kill(waiter_.native_handle(), SIGUSR1);
  }

  Cache& cache() { return *cache_; }

 private:
  [[noreturn]] void save_and_exit(int signal_number) {
    const std::string unsaved = problem_of([&] { cache_->flush(); });
    const std::string uncancelled = problem_of(cancel_job_array);
    if (!uncancelled.empty()) Console().message(uncancelled);
    Console().say("lupi: interrupted; {}", unsaved.empty() ? "finished work is in the cache" : unsaved);
    std::_Exit(128 + signal_number);
  }

  std::unique_ptr<Cache> cache_;
  std::jthread waiter_;
};

}  // namespace

void with_cache(const fs::path& root, std::optional<int> threads, const std::function<void(Cache&)>& work) {
  SaveOnInterrupt guard(root);
  with_threads(threads.value_or(0), [&] { work(guard.cache()); });
}

}  // namespace lupi
