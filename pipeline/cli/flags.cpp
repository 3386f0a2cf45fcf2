#include "pipeline/cli/flags.h"

#include "pipeline/config/option_list.h"

namespace lupi {
namespace {

std::string placeholder_of(const Option& option) {
  if (option.type == Option::Type::integer || option.type == Option::Type::number) return "N";
  return option.type == Option::Type::path ? "PATH" : "TEXT";
}

}  // namespace

Flags::Flags(CLI::App& command, const Strings& names) {
  for (const Option& option : experiment_options()) {
    if (names.empty() || contains(names, option.name)) add(command, option);
  }
}

void Flags::add(CLI::App& command, const Option& option) {
  constexpr std::size_t kLongestShownDefault = 10;
  const std::string flag = (option.name == "output" ? "-o,--" : "--") + option.name;
  const auto give = [this, &option](const std::string& value) {
    request_.options[option.name] = {.text = value, .base = fs::current_path()};
  };
  if (option.type == Option::Type::flag) {
    command.add_flag_callback(flag, [give] { give("true"); }, option.help);
    return;
  }

  const std::string help = option.choices.empty() ? option.help : option.help + ": " + join(option.choices);
  command.add_option_function<std::string>(flag, give, help)
      ->type_name(placeholder_of(option))
      ->default_str(option.fallback.substr(0, kLongestShownDefault))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

}  // namespace lupi
