#include "pipeline/config/experiment_file.h"

#include <toml.hpp>

#include "pipeline/config/option_list.h"

namespace lupi {
namespace {

// The parser calls itself for each bracket, and for each dot in a key. Real files have a few dozen of them.
constexpr std::size_t kMostBytes = 1'000'000;
constexpr std::ptrdiff_t kMostBrackets = 256;
constexpr std::ptrdiff_t kMostDotsInLine = 1000;

void check_limits(std::string_view toml, const std::string& name) {
  const auto is_bracket = [](char c) { return c == '[' || c == '{'; };
  const auto has_many_dots = [](std::string_view line) { return std::ranges::count(line, '.') > kMostDotsInLine; };
  if (toml.size() > kMostBytes || std::ranges::count_if(toml, is_bracket) > kMostBrackets ||
      std::ranges::any_of(lines_of(toml), has_many_dots)) {
    fail<UsageError>(
        "{} is too large or too deeply nested: the limits are {} bytes, {} brackets, {} dots in a line", name,
        kMostBytes, kMostBrackets, kMostDotsInLine);
  }
}

[[noreturn]] void fail_with_syntax_error(const toml::error_info& error, const std::string& name) {
  // A title starts with the name of the parser's function.
  std::string_view problem = error.title();
  if (problem.starts_with("toml::")) problem.remove_prefix(problem.find(' ') + 1);
  const std::size_t line = error.locations().empty() ? 1 : error.locations()[0].first.first_line_number();
  const bool backslash = problem.find("escape") != std::string_view::npos;
  fail<UsageError>("{}, line {}: {}{}", name, line, problem,
                   backslash ? "; put paths and regexes with backslashes in 'single quotes'" : "");
}

/// In the order of their keys, which is the order of the sources.
std::map<std::string, toml::value> entries_of(const toml::value& table) {
  return {table.as_table().begin(), table.as_table().end()};
}

std::string spelled(const toml::value& value) {
  if (value.is_string()) return value.as_string();
  if (value.is_boolean()) return fmt::to_string(value.as_boolean());
  if (value.is_integer()) return fmt::to_string(value.as_integer());
  if (value.is_floating()) return fmt::to_string(value.as_floating());
  fail<UsageError>("the value must be text, a number, true, false, or a list of those");
}

Strings spelled_list(const toml::value& value) {
  if (!value.is_array()) return {spelled(value)};
  Strings entries;
  for (const toml::value& entry : value.as_array()) entries.push_back(spelled(entry));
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

SourceSpec privileged_source(const toml::value& table, const fs::path& base) {
  if (!table.is_table()) fail<UsageError>("each privileged source is a [[privileged]] table");

  SourceSpec source;
  for (const auto& [key, value] : entries_of(table)) {
    const std::string name = option_name(key);
    if (name == "paired" || name == "unpaired") {
      if (!source.path.empty()) fail<UsageError>("a privileged source is either paired or unpaired");
      source.role = role_named(name);
      source.path = path_from(spelled(value), base);
    } else if (name == "features") {
      source.features = parse_recipe(spelled(value), base);
    } else if (name == "media") {
      source.media = media_named(find_named(experiment_options(), name, "option").canonical(spelled(value)));
    } else if (name == "pair-by") {
      source.pair_by = spelled(value);
    } else {
      fail_unknown("key of a privileged source", name, {"paired", "unpaired", "features", "media", "pair-by"});
    }
  }
  if (source.path.empty()) fail<UsageError>("a privileged source needs paired = PATH or unpaired = PATH");
  return source;
}

void read_settings(const toml::value& value, Request& request) {
  if (!value.is_table()) {
    for (const std::string& setting : spelled_list(value)) request.add_setting(setting);
    return;
  }
  for (const auto& [method, grid] : entries_of(value)) {
    if (!grid.is_table()) {
      request.add_setting(fmt::format("{}={}", method, join(spelled_list(grid), ",")));
      continue;
    }
    for (const auto& [key, values] : entries_of(grid)) request.settings[lower(method)][key] = spelled_list(values);
  }
}

void read_score_files(const toml::value& value, const fs::path& base, Request& request) {
  if (!value.is_table()) {
    for (const std::string& pair : spelled_list(value)) request.add_scores(pair, base);
    return;
  }
  for (const auto& [method, file] : entries_of(value)) request.scores[method] = path_from(spelled(file), base);
}

void read_entry(const std::string& name, const toml::value& value, GivenValue given, Request& request) {
  const fs::path& base = given.base;
  if (name == "main") {
    request.main = path_from(spelled(value), base);
  } else if (name == "paired" || name == "unpaired") {
    for (const std::string& path : spelled_list(value))
      request.privileged.push_back({.role = role_named(name), .path = path_from(path, base)});
  } else if (name == "privileged") {
    for (const toml::value& source : value.is_array() ? value.as_array() : toml::array{value})
      request.privileged.push_back(privileged_source(source, base));
  } else if (name == "set") {
    read_settings(value, request);
  } else if (name == "scores") {
    read_score_files(value, base, request);
  } else {
    const std::string text = join(spelled_list(value), ",");
    const bool is_path = find_named(experiment_options(), name, "option").type == Option::Type::path;
    given.text = is_path ? with_slashes(text) : text;
    request.options[name] = std::move(given);
  }
}

std::string toml_string(const std::string& text) { return toml::format(toml::value(text)); }

std::string toml_value(const Option& option, const std::string& value) {
  const bool bare = option.type == Option::Type::integer || option.type == Option::Type::number ||
                    contains(option.choices, "true");
  return bare ? value : toml_string(value);
}

std::string source_toml(const SourceSpec& source) {
  const std::string_view role = source.role == SourceSpec::Role::paired ? "paired" : "unpaired";
  std::string text = fmt::format("\n[[privileged]]\n{} = {}\n", role, toml_string(source.path));
  if (source.media) text += fmt::format("media = {}\n", toml_string(name_of(*source.media)));
  if (!source.features.empty())
    text += fmt::format("features = {}\n", toml_string(to_string(source.features, true)));
  if (!source.pair_by.empty()) text += fmt::format("pair-by = {}\n", toml_string(source.pair_by));
  return text;
}

std::string settings_toml(const std::string& method, const Grid& grid) {
  std::string text = grid.empty() ? "" : fmt::format("\n[set.{}]\n", method);
  for (const auto& [key, values] : grid) {
    Strings entries;
    for (const std::string& value : values)
      entries.push_back(to_number(value) ? fmt::to_string(*to_number(value)) : toml_string(value));
    text += fmt::format("{} = [{}]\n", toml_string(key), join(entries));
  }
  return text;
}

std::string experiment_toml(const ExperimentConfig& config, const Options& values) {
  std::string text = fmt::format("main = {}\n", toml_string(config.data.main.path));
  for (const Option& option : experiment_options()) {
    if (values.has(option.name))
      text += fmt::format("{} = {}\n", option.name, toml_value(option, values.text(option.name)));
  }

  for (const SourceSpec& source : config.data.privileged) text += source_toml(source);
  for (const auto& [method, grid] : config.methods.settings) text += settings_toml(method, grid);
  if (!config.methods.scores.empty()) text += "\n[scores]\n";
  for (const auto& [name, file] : config.methods.scores)
    text += fmt::format("{} = {}\n", toml_string(name), toml_string(file));
  return text;
}

}  // namespace

Request parse_experiment_file(std::string_view toml, const std::string& name, const fs::path& base) {
  check_limits(toml, name);
  const auto parsed = toml::try_parse_str(std::string(toml));
  if (parsed.is_err()) fail_with_syntax_error(parsed.as_err()[0], name);

  Request request;
  for (const auto& [key, value] : entries_of(parsed.as_ok())) {
    const std::string place = fmt::format("{}, line {}", name, value.location().first_line_number());
    try {
      read_entry(option_name(key), value, {.text = "", .base = base, .place = place}, request);
    } catch (const UsageError& error) {
      fail<UsageError>("{}: {}", place, error.what());
    }
  }
  return request;
}

std::string to_toml(const Experiment& experiment) {
  Options values = spell_options(ExperimentOptions{.experiment = experiment});
  values.clear("force");
  return experiment_toml(experiment.config, values);
}

std::string to_toml(const ExperimentConfig& config) {
  ExperimentOptions options;
  options.experiment.config = config;
  OptionTable table;
  options.declare_config(table);
  return experiment_toml(config, table.spell());
}

}  // namespace lupi
