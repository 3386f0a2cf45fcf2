#pragma once

#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

namespace lupi {

/// The one declaration of an option. Parsing, checking, help text and cache keys follow from it.
struct Option {
  enum class Type { text, path, choice, integer, number, flag };

  std::string name;
  Type type = Type::text;
  std::string fallback;  ///< The default; empty where there is none, or where it depends on the data.
  std::string help;
  Strings choices{};
  double least = 0;
  double most = std::numeric_limits<double>::max();

  static Option text(std::string name, std::string fallback, std::string help);
  static Option path(std::string name, std::string help);
  /// The first choice is the default.
  static Option choice(std::string name, Strings choices, std::string help);
  static Option integer(std::string name, std::string fallback, double least, double most, std::string help);
  static Option number(std::string name, std::string fallback, double least, double most, std::string help);
  static Option flag(std::string name, std::string help);

  /// The one spelling of a value. Throws a UsageError with the option, the value and the rule that it broke.
  std::string canonical(std::string_view value) const;
};

using OptionList = std::vector<Option>;

OptionList operator+(OptionList left, const OptionList& right);

/// Checked values for a list of options.
class Options {
 public:
  Options() = default;
  explicit Options(const OptionList& declared);

  bool declares(const std::string& name) const { return values_.contains(name); }
  bool has(const std::string& name) const { return declares(name) && !text(name).empty(); }
  const std::string& text(const std::string& name) const { return values_.at(name); }

  void set(const Option& option, std::string_view value) { values_[option.name] = option.canonical(value); }
  void clear(const std::string& name) { values_.erase(name); }

  /// `key=value` for each option that has a value, in name order.
  std::string to_string(std::string_view separator = ",") const;

  bool operator==(const Options&) const = default;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace lupi
