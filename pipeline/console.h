#pragma once

#include <fmt/format.h>

#include <chrono>
#include <mutex>
#include <string>

#include "core/text.h"

namespace lupi {

/// Writes a line to standard error, above any progress bar.
void say_line(std::string_view line);

template <class... Args>
void say(fmt::format_string<Args...> format, Args&&... args) {
  say_line(fmt::format(format, std::forward<Args>(args)...));
}

/// "1 item", "2 items", "2 classes".
std::string counted(std::size_t count, std::string_view noun);

/// The first few names, and how many more there are.
std::string some_of(const Strings& names, std::size_t shown = 5);

std::string duration_text(double seconds);

/// Rows in aligned columns: the first to the left, and the others to the right unless `all_left`.
std::string aligned(const std::vector<Strings>& rows, bool all_left = false);

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A bar with the rate and the time left on a terminal; elsewhere a line every few seconds. Any thread may advance
/// it.
class Progress {
 public:
  Progress(std::string title, std::size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::size_t steps = 1);

 private:
  std::string title_;
  std::size_t total_;
  std::size_t done_ = 0;
  double shown_at_ = 0;
  Stopwatch watch_;
  std::mutex mutex_;
};

}  // namespace lupi
