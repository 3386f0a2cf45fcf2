#include "pipeline/cli/console.h"

#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "pipeline/phrases.h"
#include "pipeline/stopwatch.h"

namespace lupi {
namespace {

bool on_terminal() { return ::isatty(STDERR_FILENO) != 0; }

/// Starts the terminal's current line again.
void overwrite(std::string_view text) {
  std::fprintf(stderr, "%s%.*s", on_terminal() ? "\r\x1b[K" : "", static_cast<int>(text.size()), text.data());
}

/// A log gets ever fewer lines as the work goes on.
double seconds_between_updates(double elapsed) { return on_terminal() ? 0.1 : 5 + elapsed / 20; }

class ProgressBar final : public Progress {
 public:
  ProgressBar(std::string title, std::size_t total) : title_(std::move(title)), total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() override {
    if (shown_at_ > 0) overwrite("");
  }

  void advance(std::size_t steps) override {
    const std::scoped_lock lock(mutex_);
    done_ = std::min(done_ + steps, total_);
    const double now = watch_.seconds();
    if (done_ == 0 || now - shown_at_ < seconds_between_updates(now)) return;
    shown_at_ = now;

    const double rate = static_cast<double>(done_) / now;
    const std::string left = duration_text(static_cast<double>(total_ - done_) / rate);
    const std::string figures = fmt::format("{}/{}, {:.1f}/s, {} left", done_, total_, rate, left);
    const std::string bar(kBarWidth * done_ / total_, '=');
    overwrite(on_terminal() ? fmt::format("{:.24} [{:<{}}] {}", title_, bar, kBarWidth, figures)
                            : fmt::format("{}: {}\n", title_, figures));
  }

 private:
  static constexpr std::size_t kBarWidth = 20;

  std::string title_;
  std::size_t total_;
  std::size_t done_ = 0;
  double shown_at_ = 0;
  Stopwatch watch_;
  std::mutex mutex_;
};

}  // namespace

void Console::message(std::string_view line) {
  // File names can hold anything, terminal controls included.
  std::string safe(line);
  std::ranges::replace_if(safe, [](unsigned char byte) { return byte < ' '; }, '?');
  overwrite(safe + '\n');
}

std::unique_ptr<Progress> Console::begin(const std::string& title, std::size_t total) {
  return std::make_unique<ProgressBar>(title, total);
}

}  // namespace lupi
