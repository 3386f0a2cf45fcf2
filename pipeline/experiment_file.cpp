// toml++ asserts that a table's name starts well before it has checked that, and under NDEBUG lets the compiler
// assume so. With neither, it reports the error.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")
#include <sstream>

#include "core/error.h"
#include "extract/recipe.h"
#include "pipeline/experiment.h"

namespace lupi {
namespace {

std::string spelled(const toml::node& value) {
  if (const auto text = value.value_exact<std::string>()) return *text;
  if (const auto flag = value.value_exact<bool>()) return *flag ? "true" : "false";
  if (const auto number = value.value<double>()) return fmt::to_string(*number);
  fail<UsageError>("the value must be text, a number, true, false, or a list of those");
}

Strings spelled_list(const toml::node& value) {
  if (!value.is_array()) return {spelled(value)};
  Strings entries;
  for (const toml::node& entry : *value.as_array()) entries.push_back(spelled(entry));
  return entries;
}

/// Keys are the flags' names, in any case and with _ for -.
std::string option_name(std::string_view key) {
  std::string name = lower(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

/// Files written on Windows have backslashes in their paths.
std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

fs::path path_from(const std::string& text, const fs::path& base) {
  return (base / with_slashes(text)).lexically_normal();
}

SourceSpec::Role role_named(const std::string& name) {
  return name == "paired" ? SourceSpec::Role::paired : SourceSpec::Role::unpaired;
}

SourceSpec privileged_source(const toml::node& node, const fs::path& base) {
  if (!node.is_table()) fail<UsageError>("each privileged source is a [[privileged]] table");
  SourceSpec source;
  for (const auto& [key, value] : *node.as_table()) {
    const std::string name = option_name(key.str());
    if (name == "paired" || name == "unpaired") {
      if (!source.path.empty()) fail<UsageError>("a privileged source is either paired or unpaired");
      source.role = role_named(name);
      source.path = path_from(spelled(value), base);
    } else if (name == "features") {
      source.features = to_string(parse_recipe(spelled(value), base));
    } else if (name == "media") {
      source.media = find_named(experiment_options(), name, "option").canonical(spelled(value));
    } else if (name == "pair-by") {
      source.pair_by = spelled(value);
    } else {
      fail_unknown("key of a privileged source", name, {"paired", "unpaired", "features", "media", "pair-by"});
    }
  }
  if (source.path.empty()) fail<UsageError>("a privileged source needs paired = PATH or unpaired = PATH");
  return source;
}

void read_settings(const toml::node& value, Request& request) {
  if (!value.is_table()) {
    for (const std::string& setting : spelled_list(value)) request.add_setting(setting);
    return;
  }
  for (const auto& [method, grid] : *value.as_table()) {
    if (!grid.is_table()) {
      request.add_setting(fmt::format("{}={}", method.str(), join(spelled_list(grid), ",")));
      continue;
    }
    for (const auto& [key, values] : *grid.as_table())
      request.settings[lower(method.str())][std::string(key.str())] = spelled_list(values);
  }
}

void read_entry(const std::string& name, const toml::node& value, const fs::path& base, Request& request) {
  if (name == "main") {
    request.main = path_from(spelled(value), base);
  } else if (name == "paired" || name == "unpaired") {
    for (const std::string& path : spelled_list(value))
      request.privileged.push_back({role_named(name), path_from(path, base)});
  } else if (name == "privileged" && value.is_array()) {
    for (const toml::node& source : *value.as_array())
      request.privileged.push_back(privileged_source(source, base));
  } else if (name == "privileged") {
    request.privileged.push_back(privileged_source(value, base));
  } else if (name == "set") {
    read_settings(value, request);
  } else if (name == "scores" && value.is_table()) {
    for (const auto& [method, file] : *value.as_table())
      request.scores[std::string(method.str())] = path_from(spelled(file), base);
  } else if (name == "scores") {
    for (const std::string& pair : spelled_list(value)) request.add_scores(pair, base);
  } else {
    const std::string text = join(spelled_list(value), ",");
    const bool is_path = find_named(experiment_options(), name, "option").type == Option::Type::path;
    request.set(name, is_path ? with_slashes(text) : text, base);
  }
}

std::string toml_string(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string toml_value(const Option& option, const std::string& value) {
  const bool bare = option.type == Option::Type::integer || option.type == Option::Type::number ||
                    contains(option.choices, "true");
  return bare ? value : toml_string(value);
}

}  // namespace

Request parse_experiment_file(std::string_view toml, const std::string& name, const fs::path& base) {
  toml::table table;
  try {
    table = toml::parse(toml);
  } catch (const toml::parse_error& error) {
    const bool backslash = error.description().find("escape") != std::string_view::npos;
    fail<UsageError>("{}, line {}: {}{}", name, error.source().begin.line, error.description(),
                     backslash ? "; put paths and regexes with backslashes in 'single quotes'" : "");
  }
  Request request;
  for (const auto& [key, value] : table) {
    try {
      read_entry(option_name(key.str()), value, base, request);
    } catch (const UsageError& error) {
      fail<UsageError>("{}, line {}: {}", name, value.source().begin.line, error.what());
    }
  }
  return request;
}

const std::vector<Protocol>& protocols() {
  static const std::vector<Protocol> all{
#include "protocol_texts.inc"
  };
  return all;
}

std::string Protocol::summary() const { return std::string(lines_of(toml)[0].substr(2)); }

std::string Experiment::to_toml() const {
  std::string text = fmt::format("main = {}\n", toml_string(main.path));
  for (const Option& option : experiment_options()) {
    if (options.has(option.name))
      text += fmt::format("{} = {}\n", option.name, toml_value(option, options.text(option.name)));
  }
  for (const SourceSpec& source : privileged) {
    text += fmt::format("\n[[privileged]]\n{} = {}\n",
                        source.role == SourceSpec::Role::paired ? "paired" : "unpaired", toml_string(source.path));
    for (const auto& [key, value] :
         {std::pair("media", source.media), {"features", source.features}, {"pair-by", source.pair_by}}) {
      if (!value.empty()) text += fmt::format("{} = {}\n", key, toml_string(value));
    }
  }
  for (const auto& [method, grid] : settings) {
    if (!grid.empty()) text += fmt::format("\n[set.{}]\n", method);
    for (const auto& [key, values] : grid) {
      Strings entries;
      for (const std::string& value : values)
        entries.push_back(to_number(value) ? fmt::to_string(*to_number(value)) : toml_string(value));
      text += fmt::format("{} = [{}]\n", toml_string(key), join(entries));
    }
  }
  if (!scores.empty()) text += "\n[scores]\n";
  for (const auto& [name, file] : scores) text += fmt::format("{} = {}\n", toml_string(name), toml_string(file));
  return text;
}

}  // namespace lupi
