#include "pipeline/config/request.h"

#include "pipeline/config/option_list.h"
#include "pipeline/config/protocols.h"

namespace lupi {
namespace {

ExperimentOptions parse_given_options(const Request& request) {
  ExperimentOptions parsed;
  OptionTable table;
  parsed.declare(table);

  for (const auto& [name, given] : request.options) {
    if (given.text.empty()) continue;
    try {
      const Option& option = find_named(table.options(), name, "option");
      const bool is_path = option.type == Option::Type::path;
      Options value;
      value.set(option, is_path ? (given.base / given.text).lexically_normal().string() : given.text);
      parsed.base = given.base;
      table.parse(value);
    } catch (const UsageError& error) {
      if (given.place.empty()) throw;
      fail<UsageError>("{}: {}", given.place, error.what());
    }
  }
  return parsed;
}

/// Protocols name the papers' network, which needs a file that users may not have.
void replace_unavailable_network(Recipe& recipe, Strings& notes) {
  const std::string wanted = "caffenet";
  const std::string note =
      "the protocol's network is CaffeNet; without caffenet:weights=FILE, fc7 comes from vgg16";
  for (RecipePart& part : recipe) {
    if (part.type->name != wanted || !part.weights_file().empty()) continue;
    part = parse_recipe("vgg16" + part.to_string().substr(wanted.size()))[0];
    if (!contains(notes, note)) notes.push_back(note);
  }
}

SourceSpec with_defaults(SourceSpec source, const SourceSpec& defaults) {
  if (source.features.empty()) source.features = defaults.features;
  if (!source.media) source.media = defaults.media;
  if (source.pair_by.empty()) source.pair_by = defaults.pair_by;
  return source;
}

void check_settings(const std::map<std::string, Grid>& settings) {
  Strings known;
  for (const Method& method : methods())
    std::ranges::transform(method.options, std::back_inserter(known), &Option::name);

  for (const auto& [name, grid] : settings) {
    if (name != kAllMethods) checked_grid(find_named(methods(), name, "method"), grid);
    for (const auto& [key, values] : grid) {
      if (std::ranges::count(known, name_key(key), name_key) == 0) fail_unknown("setting", key, known);
    }
  }
}

void check_combinations(const ExperimentConfig& config) {
  if (!config.data.test.empty() && !config.trials.splits.empty())
    fail<UsageError>("give --test or --splits, not both");
  if (config.trials.test_fraction == 1 && config.trials.train_per_class.empty())
    fail<UsageError>("--test-share 1 needs --train-per-class");
}

/// A setting for `method` replaces that method's own below it; one for all methods replaces everyone's.
void drop_setting(std::map<std::string, Grid>& settings, const std::string& method, const std::string& key) {
  for (auto& [other, grid] : settings) {
    if (method != kAllMethods && other != method) continue;
    std::erase_if(grid, [&](const auto& entry) { return name_key(entry.first) == name_key(key); });
  }
}

}  // namespace

void Request::add_setting(std::string_view text) {
  const std::size_t dot = text.find('.');
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || dot > equals)
    fail<UsageError>("--set is '{}', but must be METHOD.KEY=V[,V...]", text);

  const std::string method = lower(text.substr(0, dot));
  const std::string key(text.substr(dot + 1, equals - dot - 1));
  settings[method][key] = split(text.substr(equals + 1), ',');
}

void Request::add_scores(std::string_view text, const fs::path& base) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0)
    fail<UsageError>("--scores is '{}', but must be NAME=FILE", text);
  scores[std::string(text.substr(0, equals))] = (base / text.substr(equals + 1)).lexically_normal();
}

void Request::override_with(const Request& above) {
  if (!above.main.empty()) main = above.main;
  for (const auto& [name, value] : above.options) options[name] = value;
  for (const auto& [name, file] : above.scores) scores[name] = file;
  for (const auto& [method, grid] : above.settings) {
    for (const auto& [key, values] : grid) {
      drop_setting(settings, method, key);
      settings[method][key] = values;
    }
  }

  if (!above.privileged.empty()) {
    privileged = above.privileged;
    return;
  }
  // An option for all privileged sources also overrides what a lower layer says of each.
  for (SourceSpec& source : privileged) {
    if (above.options.contains("privileged-features")) source.features.clear();
    if (above.options.contains("privileged-media")) source.media.reset();
    if (above.options.contains("pair-by")) source.pair_by.clear();
  }
}

Experiment parse_options_only(const Request& request) { return parse_given_options(request).experiment; }

Experiment parse_request(const Request& request) {
  const auto protocol = request.options.find("protocol");
  const bool has_protocol = protocol != request.options.end() && !protocol->second.text.empty();
  Request all = has_protocol ? find_named(protocols(), protocol->second.text, "protocol").request() : Request();
  all.override_with(request);

  ExperimentOptions parsed = parse_given_options(all);
  Experiment& experiment = parsed.experiment;
  DataOptions& data = experiment.config.data;
  if (all.main.empty())
    fail<UsageError>("no main source; give a folder, a manifest or a table, or `main` in the experiment file");
  if (!request.options.contains("features")) replace_unavailable_network(data.main.features, experiment.notes);
  if (!request.options.contains("privileged-features"))
    replace_unavailable_network(parsed.for_privileged.features, experiment.notes);

  data.main.path = all.main;
  for (const SourceSpec& source : all.privileged)
    data.privileged.push_back(with_defaults(source, parsed.for_privileged));
  for (const char* const name : {"privileged-features", "privileged-media", "pair-by"}) {
    if (data.privileged.empty() && request.options.contains(name))
      experiment.notes.push_back(fmt::format("--{} has no effect without a privileged source", name));
  }

  experiment.config.methods.settings = all.settings;
  experiment.config.methods.scores = all.scores;
  check_settings(all.settings);
  check_combinations(experiment.config);
  return experiment;
}

}  // namespace lupi
