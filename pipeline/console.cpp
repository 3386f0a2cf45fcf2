#include "pipeline/console.h"

#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace lupi {
namespace {

bool on_terminal() { return ::isatty(STDERR_FILENO) != 0; }

/// Starts the terminal's current line again.
void overwrite(std::string_view text) {
  std::fprintf(stderr, "%s%.*s", on_terminal() ? "\r\x1b[K" : "", static_cast<int>(text.size()), text.data());
}

std::size_t shown_width(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

void say_line(std::string_view line) {
  // File names can hold anything, terminal controls included.
  std::string safe(line);
  std::ranges::replace_if(safe, [](unsigned char byte) { return byte < ' '; }, '?');
  overwrite(safe + '\n');
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string some_of(const Strings& names, std::size_t shown) {
  if (names.size() <= shown) return join(names);
  return fmt::format("{} and {} more", join({names.begin(), names.begin() + static_cast<std::ptrdiff_t>(shown)}),
                     names.size() - shown);
}

std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string aligned(const std::vector<Strings>& rows, bool all_left) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], shown_width(row[i]));
  }
  std::string text;
  for (const Strings& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - shown_width(row[i]), ' ');
      text += (i == 0 || all_left ? row[i] + padding : padding + row[i]) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

Progress::Progress(std::string title, std::size_t total) : title_(std::move(title)), total_(total) {}

Progress::~Progress() {
  if (shown_at_ > 0) overwrite("");
}

void Progress::advance(std::size_t steps) {
  const std::scoped_lock lock(mutex_);
  done_ = std::min(done_ + steps, total_);
  const double now = watch_.seconds();
  if (now - shown_at_ < (on_terminal() ? 0.1 : 5 + now / 20) || done_ == 0) return;
  shown_at_ = now;
  const double rate = static_cast<double>(done_) / now;
  const std::string figures = fmt::format("{}/{}, {:.1f}/s, {} left", done_, total_, rate,
                                          duration_text(static_cast<double>(total_ - done_) / rate));
  constexpr std::size_t kBarWidth = 20;
  overwrite(on_terminal() ? fmt::format("{:.24} [{:<{}}] {}", title_, std::string(kBarWidth * done_ / total_, '='),
                                        kBarWidth, figures)
                          : fmt::format("{}: {}\n", title_, figures));
}

}  // namespace lupi
