#include "pipeline/cli/completion.h"

#include "extract/recipe.h"
#include "pipeline/config/option_list.h"
#include "pipeline/config/protocols.h"

namespace lupi {
namespace {

template <class Entries>
Strings entry_names(const Entries& entries) {
  Strings names;
  for (const auto& entry : entries) names.emplace_back(entry.name);
  return names;
}

std::string case_line(std::string_view pattern, const Strings& words) {
  return fmt::format("    {}) words='{}' ;;\n", pattern, join(words, " "));
}

Strings flags_of(const CLI::App& command) {
  Strings flags;
  for (const CLI::Option* const option : command.get_options()) {
    if (option->nonpositional()) flags.push_back(option->get_name());
  }
  return flags;
}

/// For each word that is followed by one of a fixed set of values, a case of the shell that lists them.
std::string value_cases() {
  std::string cases = case_line("--features | --privileged-features", entry_names(extractor_types()));
  cases += case_line("--methods", entry_names(methods()));
  cases += case_line("--protocol", entry_names(protocols()));
  cases += case_line("list", {"features", "methods", "protocols"});
  cases += case_line("cache", {"list", "verify", "clean"});
  for (const Option& option : experiment_options()) {
    if (option.type == Option::Type::choice) cases += case_line("--" + option.name, option.choices);
  }
  return cases;
}

}  // namespace

std::string completion_script(const CLI::App& app) {
  Strings commands;
  std::string flags;
  for (const CLI::App* const command : app.get_subcommands({})) {
    commands.push_back(command->get_name());
    flags += case_line(command->get_name() + ":-*", flags_of(*command));
  }

  // A value may be a list joined by , or +. The last line completes its last entry, and keeps those before.
  return fmt::format(R"([ -z "${{ZSH_VERSION:-}}" ] || {{ autoload -U +X bashcompinit && bashcompinit; }}
_lupi() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  case ${{COMP_WORDS[1]}}:$current in
{}  esac
  [ "$COMP_CWORD" -gt 1 ] || words='{} --help --version'
  COMPREPLY=($(compgen -W "$words" -P "${{current%"${{current##*[,+]}}"}}" -- "${{current##*[,+]}}"))
}}
complete -o default -F _lupi lupi
)",
                     value_cases(), flags, join(commands, " "));
}

}  // namespace lupi
