#pragma once

#include <map>

#include "core/files.h"
#include "core/options.h"
#include "learn/method.h"

namespace lupi {

/// Where a source is, and how to read it. Empty values follow from the files.
struct SourceSpec {
  enum class Role { main, paired, unpaired };

  Role role = Role::main;
  fs::path path;
  std::string media{};
  std::string features{};
  std::string pair_by{};

  /// The flag that says what this source holds.
  std::string_view media_flag() const { return role == Role::main ? "--media" : "--privileged-media"; }
};

/// The options that flags and experiment files share, apart from the repeatable ones.
const OptionList& experiment_options();

/// What a user asked for in one place: flags, a file or a protocol. Values are as given, with paths made absolute.
struct Request {
  fs::path main;
  std::map<std::string, std::string> options;
  std::vector<SourceSpec> privileged;
  std::map<std::string, Grid> settings;  ///< By method; `all` applies to each method that has the key.
  std::map<std::string, fs::path> scores;

  void set(const std::string& name, const std::string& value, const fs::path& base);
  /// From METHOD.KEY=V[,V...]
  void add_setting(std::string_view text);
  /// From NAME=FILE
  void add_scores(std::string_view text, const fs::path& base);

  /// Takes whatever `above` says in place of its own.
  void override_with(const Request& above);
};

Request parse_experiment_file(std::string_view toml, const std::string& name, const fs::path& base);

struct Protocol {
  std::string_view name;
  std::string_view toml;

  std::string summary() const;
};

const std::vector<Protocol>& protocols();

/// Every option, checked.
struct Experiment {
  /// Lays the request over its protocol and the defaults.
  explicit Experiment(const Request& request);

  SourceSpec main;
  std::vector<SourceSpec> privileged;
  Options options;
  std::map<std::string, Grid> settings;
  std::map<std::string, fs::path> scores;
  Strings notes;  ///< Choices made on the user's behalf.

  /// The entries of a comma-separated option.
  Strings list(const std::string& option) const;
  Grid grid_of(const Method& method) const;
  void set(const std::string& name, const std::string& value);

  std::string to_toml() const;
};

}  // namespace lupi
