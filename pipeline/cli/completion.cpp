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

}  // namespace

std::string completion_script(const CLI::App& app) {
  Strings commands;
  std::string flags;
  for (const CLI::App* const command : app.get_subcommands({})) {
    Strings own;
    for (const CLI::Option* const option : command->get_options()) {
      if (option->nonpositional()) own.push_back(option->get_name());
    }
    flags += case_line(commands.emplace_back(command->get_name()) + ":-*", own);
  }
  std::string values =
      case_line("--features | --privileged-features", entry_names(extractor_types())) +
      case_line("--methods", entry_names(methods())) + case_line("--protocol", entry_names(protocols())) +
      case_line("list", {"features", "methods", "protocols"}) + case_line("cache", {"list", "verify", "clean"});
  for (const Option& option : experiment_options()) {
    if (option.type == Option::Type::choice) values += case_line("--" + option.name, option.choices);
  }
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
                     values, flags, join(commands, " "));
}

}  // namespace lupi
