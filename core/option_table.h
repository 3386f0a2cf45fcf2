#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "core/options.h"

namespace lupi {

/// The values that a number may take, both ends included.
struct Bounds {
  double least = 0;
  double most = std::numeric_limits<double>::max();
};

/// Binds options to the members of one struct, so that text is parsed once and code reads typed members. The value
/// that a member has when it is bound is the option's default. A struct declares its options like this:
///
///   struct GridOptions {
///     int step = 4;
///     void declare(OptionTable& table) { table.integer(step, "step", {1, 64}, "Pixels between patches"); }
///   };
///
/// A table refers to the members, and must not outlive them.
class OptionTable {
 public:
  void text(std::string& member, std::string name, std::string help);
  void path(std::filesystem::path& member, std::string name, std::string help);
  /// Entries between commas, without blanks or repeats.
  void list(Strings& member, std::string name, std::string help);
  void flag(bool& member, std::string name, std::string help);
  void integer(int& member, std::string name, Bounds bounds, std::string help);
  void integer(std::optional<int>& member, std::string name, Bounds bounds, std::string help);
  void number(double& member, std::string name, Bounds bounds, std::string help);
  void number(std::optional<double>& member, std::string name, Bounds bounds, std::string help);
  void choice(std::string& member, std::string name, Strings choices, std::string help);

  /// The choices name the enumerators, in their order.
  template <class Enum>
  void choice(Enum& member, std::string name, const Strings& choices, std::string help) {
    custom(
        Option::choice(std::move(name), choices, std::move(help)),
        [&member, choices](const std::string& value) { member = static_cast<Enum>(position_of(value, choices)); },
        [&member, choices] { return choices[static_cast<std::size_t>(member)]; });
  }

  /// The same, for an option that may be left unset.
  template <class Enum>
  void choice(std::optional<Enum>& member, std::string name, const Strings& choices, std::string help) {
    custom(
        Option::choice(std::move(name), choices, std::move(help)),
        [&member, choices](const std::string& value) { member = static_cast<Enum>(position_of(value, choices)); },
        [&member, choices] { return member ? choices[static_cast<std::size_t>(*member)] : ""; });
  }

  /// A member of any other type. `parse` sets it from a value that has passed the option's own check, and is never
  /// given an empty one. `spell` does the reverse, and returns nothing for a member that is unset.
  void custom(Option option, std::function<void(const std::string&)> parse, std::function<std::string()> spell);

  const OptionList& options() const { return options_; }

  /// Sets each member whose option has a value.
  void parse(const Options& values) const;

  /// The members' present values, as text.
  Options spell() const;

 private:
  struct Binding {
    std::function<void(const std::string&)> parse;
    std::function<std::string()> spell;
  };

  static std::ptrdiff_t position_of(const std::string& value, const Strings& choices);

  OptionList options_;
  std::vector<Binding> bindings_;
};

/// The options that a struct declares, with its members' initial values as their defaults.
template <class Struct>
OptionList declared_options(Struct defaults = {}) {
  OptionTable table;
  defaults.declare(table);
  return table.options();
}

/// A struct with these values. Those that it does not declare are left to other structs.
template <class Struct>
Struct parse_options(const Options& values, Struct parsed = {}) {
  OptionTable table;
  parsed.declare(table);
  table.parse(values);
  return parsed;
}

/// The reverse of parse_options.
template <class Struct>
Options spell_options(Struct values) {
  OptionTable table;
  values.declare(table);
  return table.spell();
}

}  // namespace lupi
