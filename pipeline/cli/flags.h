#pragma once

#include <CLI/CLI.hpp>

#include "pipeline/config/request.h"

namespace lupi {

/// A command's flags for some of the experiment's options, and what was given for them.
class Flags {
 public:
  /// Without names, the command gets every option.
  explicit Flags(CLI::App& command, const Strings& names = {});
  Flags(const Flags&) = delete;
  Flags& operator=(const Flags&) = delete;
  ~Flags() = default;

  const Request& request() const { return request_; }

  /// For a command that is no experiment.
  Experiment parsed() const { return parse_options_only(request_); }

 private:
  void add(CLI::App& command, const Option& option);

  Request request_;
};

}  // namespace lupi
