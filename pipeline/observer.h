#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>

namespace lupi {

/// Follows one long piece of work. Any thread may advance it, and the work is over when it is destroyed.
class Progress {
 public:
  virtual ~Progress() = default;
  virtual void advance(std::size_t /*steps*/) {}
};

/// Is told what the stages are doing; they never print. This base class ignores all of it.
class Observer {
 public:
  virtual ~Observer() = default;

  /// One line for the user.
  virtual void message(std::string_view /*line*/) {}

  /// Work of `total` steps is about to begin.
  virtual std::unique_ptr<Progress> begin(const std::string& /*title*/, std::size_t /*total*/) {
    return std::make_unique<Progress>();
  }

  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    message(fmt::format(format, std::forward<Args>(args)...));
  }
};

}  // namespace lupi
