#pragma once

#include "pipeline/config/experiment.h"

namespace lupi {

/// An option's value as it was typed.
struct GivenValue {
  std::string text;     ///< Empty takes back what a lower layer gave.
  fs::path base{};      ///< The folder that relative paths start from.
  std::string place{};  ///< Its file and line, for errors; empty for a flag.
};

/// What a user asked for in one layer: a protocol, an experiment file or the flags.
struct Request {
  fs::path main;
  std::map<std::string, GivenValue> options;
  std::vector<SourceSpec> privileged;
  std::map<std::string, Grid> settings;
  std::map<std::string, fs::path> scores;

  /// From METHOD.KEY=V[,V...]
  void add_setting(std::string_view text);
  /// From NAME=FILE
  void add_scores(std::string_view text, const fs::path& base);

  /// Takes whatever `above` says in place of its own.
  void override_with(const Request& above);
};

/// Parses the options of a command that is no experiment, and so has no sources.
Experiment parse_options_only(const Request& request);

/// Lays the request over its protocol and the defaults, and parses and checks it. Throws a UsageError.
Experiment parse_request(const Request& request);

}  // namespace lupi
