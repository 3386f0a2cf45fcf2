#pragma once

#include <CLI/CLI.hpp>

#include "pipeline/run_result.h"

namespace lupi {

using Action = std::function<void()>;

struct Command {
  std::string name;
  std::string help;
  /// Declares the command's arguments, and returns what to do once they are parsed.
  std::function<Action(CLI::App&)> declare;
};

std::vector<Command> commands();

// Each is a Command's `declare`, in the file of its name.
Action stage_command(CLI::App& command, Stage last);
Action predict_command(CLI::App& command);
Action render_command(CLI::App& command);
Action cache_command(CLI::App& command);
Action demo_command(CLI::App& command);

}  // namespace lupi
