#include "core/options.h"

#include <cmath>

#include "core/error.h"

namespace lupi {

Option Option::text(std::string name, std::string fallback, std::string help) {
  return {.name = std::move(name), .type = Type::text, .fallback = std::move(fallback), .help = std::move(help)};
}

Option Option::path(std::string name, std::string help) {
  return {.name = std::move(name), .type = Type::path, .fallback = "", .help = std::move(help)};
}

Option Option::choice(std::string name, Strings choices, std::string help) {
  std::string first = choices.front();
  return {.name = std::move(name),
          .type = Type::choice,
          .fallback = std::move(first),
          .help = std::move(help),
          .choices = std::move(choices)};
}

Option Option::integer(std::string name, std::string fallback, double least, double most, std::string help) {
  return {.name = std::move(name),
          .type = Type::integer,
          .fallback = std::move(fallback),
          .help = std::move(help),
          .least = least,
          .most = most};
}

Option Option::number(std::string name, std::string fallback, double least, double most, std::string help) {
  return {.name = std::move(name),
          .type = Type::number,
          .fallback = std::move(fallback),
          .help = std::move(help),
          .least = least,
          .most = most};
}

Option Option::flag(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = Type::flag,
          .fallback = "false",
          .help = std::move(help),
          .choices = {"false", "true"}};
}

std::string Option::canonical(std::string_view value) const {
  if (type == Type::text || type == Type::path) return std::string(value);

  value = trim(value);
  if (!choices.empty()) {
    if (!contains(choices, lower(value))) fail_unknown(fmt::format("value of {}", name), value, choices);
    return lower(value);
  }

  const bool whole = type == Type::integer;
  const double parsed = to_number(value).value_or(std::nan(""));
  if (std::isnan(parsed) || parsed < least || parsed > most || (whole && parsed != std::floor(parsed))) {
    fail<UsageError>("{} is '{}', but must be a {}number from {} to {}", name, value, whole ? "whole " : "", least,
                     most);
  }
  return fmt::to_string(parsed);
}

OptionList operator+(OptionList left, const OptionList& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Options::Options(const OptionList& declared) {
  for (const Option& option : declared) values_[option.name] = option.fallback;
}

std::string Options::to_string(std::string_view separator) const {
  Strings pairs;
  for (const auto& [name, value] : values_) {
    if (!value.empty()) pairs.push_back(fmt::format("{}={}", name, value));
  }
  return join(pairs, separator);
}

}  // namespace lupi
