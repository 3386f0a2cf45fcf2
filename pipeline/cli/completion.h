#pragma once

#include <CLI/CLI.hpp>

namespace lupi {

/// A script for bash and zsh that completes the commands, their flags and the flags' values.
std::string completion_script(const CLI::App& app);

}  // namespace lupi
