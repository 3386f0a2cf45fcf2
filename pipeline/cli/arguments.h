#pragma once

#include <CLI/CLI.hpp>

namespace lupi {

using Action = std::function<void()>;

struct Command {
  std::string name;
  std::string help;
  /// Declares the command's arguments, and returns what to do once they are parsed.
  std::function<Action(CLI::App&)> declare;
};

std::vector<Command> commands();

}  // namespace lupi
