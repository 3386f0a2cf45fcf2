#include "pipeline/experiment.h"

#include "core/error.h"
#include "extract/recipe.h"
#include "pipeline/sources/source.h"

namespace lupi {
namespace {

Option media_option(std::string name, std::string help) {
  Option option = Option::choice(std::move(name), media_names(), std::move(help));
  option.fallback.clear();
  return option;
}

/// The papers' network needs a file that users may not have.
std::string with_available_network(const std::string& text, Strings& notes) {
  Strings parts;
  for (const RecipePart& part : parse_recipe(text)) {
    parts.push_back(part.to_string());
    if (part.type->name != "caffenet" || part.options.has("weights")) continue;
    parts.back().replace(0, part.type->name.size(), "vgg16");
    const std::string note =
        "the protocol's network is CaffeNet; without caffenet:weights=FILE, fc7 comes from vgg16";
    if (!contains(notes, note)) notes.push_back(note);
  }
  return join(parts, "+");
}

Request protocol_request(const std::string& name, const Request& given, Strings& notes) {
  Request request = parse_experiment_file(find_named(protocols(), name, "protocol").toml, name, "/");
  for (const char* const key : {"features", "privileged-features"}) {
    if (request.options.contains(key) && !given.options.contains(key))
      request.options[key] = with_available_network(request.options[key], notes);
  }
  return request;
}

}  // namespace

const OptionList& experiment_options() {
  static const OptionList options{
      Option::text("features", "", "The main view's recipe, name[:key=value,...]; A+B concatenates"),
      Option::text("privileged-features", "",
                   "The privileged sources' recipe; by default the main one, where it applies"),
      Option::text("pair-by", "", "A regex whose first capture on an id joins twins to main items"),
      media_option("media", "What the main source holds, where its files do not say"),
      media_option("privileged-media", "The same for the privileged sources"),
      Option::text("methods", "", "Methods to compare; by default svm, the papers' methods that apply, and auto"),
      Option::choice("tasks", {"multiclass", "one-vs-rest", "one-vs-one"},
                     "What to evaluate; the saved model is always multiclass"),
      Option::choice("metric", {"accuracy", "average-precision"}, "What gains and tests are computed on"),
      Option::choice("controls", {"true", "false"}, "Whether each privileged method also runs on a placebo"),
      Option::text("classes", "", "Use only these classes"),
      Option::integer("random-classes", "", 2, 1e6, "Use only this many classes, drawn with the seed"),
      Option::text("label", "", "A regex whose first capture on a file name is its class"),
      Option::text("group", "", "A regex whose first capture on an id is its group, which no split divides"),
      Option::text("train-per-class", "",
                   "Labels kept in each class; the rest count as unlabelled. A list gives a learning curve"),
      Option::integer("test-per-class", "", 1, 1e9, "At most this many test items in each class"),
      Option::integer("privileged-per-class", "", 1, 1e9, "At most this many unpaired items in each class"),
      Option::number("test-share", fmt::to_string(1.0 / 3), 0.001, 1,
                     "The share of items to test on; 1 is all that --train-per-class leaves"),
      Option::integer("repeats", "10", 0, 10000, "Random splits; 0 skips the evaluation"),
      Option::integer("seed", "0", 0, 2147483647, "Seeds the splits, the folds and the placebos"),
      Option::integer("folds", "5", 2, 100, "Cross-validation folds for choosing settings"),
      Option::integer("fold-repeats", "1", 1, 100, "How many times those folds are drawn"),
      Option::flag("pair-within-class",
                   "Let paired methods use an unpaired source, by seeded pairs within each class"),
      Option::path("test", "A fixed test set"),
      Option::path("splits", "Given splits, in the form of splits.csv"),
      Option::text("protocol", "", "A paper's protocol; see `lupi list protocols`"),
      Option::flag("strict", "Stop at any file that cannot be used"),
      Option::flag("allow-alike", "Go on although many different files are blank, or have the same features"),
      Option::number("min-score", "0", 0, 1, "Leave a label empty if its probability is below this"),
      Option::flag("embed-weights", "Put the network's weights into model.lupi"),
      Option::path("export", "Write the main source's features to a .npz, .csv or .libsvm file"),
      Option::flag("force", "Let --export replace a file that is no earlier export"),
      Option::path("output", "The folder for the results; by default lupi-out, for the stages that have results"),
      Option::path("cache", "The cache folder; by default $LUPI_CACHE, else lupi in the user's cache folder"),
      Option::integer("threads", "", 1, 4096, "The most threads to use; by default one for each core"),
      Option::choice("device", {"cpu", "cuda"}, "Where networks run"),
      Option::text("shard", "", "i/n: do only the i-th of n parts of the stage's work, into the cache"),
  };
  return options;
}

void Request::set(const std::string& name, const std::string& value, const fs::path& base) {
  const Option& option = find_named(experiment_options(), name, "option");
  if (value.empty()) {
    options[name] = "";
  } else if (option.type == Option::Type::path) {
    options[name] = (base / value).lexically_normal();
  } else {
    options[name] = name.ends_with("features") ? to_string(parse_recipe(value, base)) : option.canonical(value);
  }
}

void Request::add_setting(std::string_view text) {
  const std::size_t dot = text.find('.');
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || dot > equals)
    fail<UsageError>("--set is '{}', but must be METHOD.KEY=V[,V...]", text);
  settings[lower(text.substr(0, dot))][std::string(text.substr(dot + 1, equals - dot - 1))] =
      split(text.substr(equals + 1), ',');
}

void Request::add_scores(std::string_view text, const fs::path& base) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0)
    fail<UsageError>("--scores is '{}', but must be NAME=FILE", text);
  scores[std::string(text.substr(0, equals))] = (base / text.substr(equals + 1)).lexically_normal();
}

void Request::override_with(const Request& above) {
  if (!above.main.empty()) main = above.main;
  if (!above.privileged.empty()) privileged = above.privileged;
  for (const auto& [name, value] : above.options) options[name] = value;
  for (const auto& [name, file] : above.scores) scores[name] = file;
  for (const auto& [method, grid] : above.settings) {
    for (const auto& [key, values] : grid) {
      for (auto& [other, below] : settings) {
        if (method == "all" || other == method)
          std::erase_if(below, [&](const auto& entry) { return name_key(entry.first) == name_key(key); });
      }
      settings[method][key] = values;
    }
  }
  // An option for all privileged sources also overrides what a lower layer says of each.
  for (SourceSpec& source : privileged) {
    if (!above.privileged.empty()) break;
    if (above.options.contains("privileged-features")) source.features.clear();
    if (above.options.contains("privileged-media")) source.media.clear();
    if (above.options.contains("pair-by")) source.pair_by.clear();
  }
}

Experiment::Experiment(const Request& request) : options(experiment_options()) {
  const auto protocol = request.options.find("protocol");
  Request all = protocol == request.options.end() || protocol->second.empty()
                    ? Request()
                    : protocol_request(protocol->second, request, notes);
  all.override_with(request);
  if (all.main.empty())
    fail<UsageError>("no main source; give a folder, a manifest or a table, or `main` in the experiment file");
  for (const auto& [name, value] : all.options) {
    if (!value.empty()) set(name, value);
  }
  main = {SourceSpec::Role::main, all.main, options.text("media"), options.text("features")};
  for (SourceSpec source : all.privileged) {
    if (source.features.empty()) source.features = options.text("privileged-features");
    if (source.media.empty()) source.media = options.text("privileged-media");
    if (source.pair_by.empty()) source.pair_by = options.text("pair-by");
    privileged.push_back(source);
  }
  for (const char* const name : {"privileged-features", "privileged-media", "pair-by"}) {
    if (privileged.empty() && request.options.contains(name))
      notes.push_back(fmt::format("--{} has no effect without a privileged source", name));
    options.clear(name);
  }
  settings = all.settings;
  scores = all.scores;

  for (const std::string& name : list("methods")) find_named(methods(), lower(name), "method");
  for (const auto& [name, grid] : settings) {
    if (name != "all") checked_grid(find_named(methods(), name, "method"), grid);
  }
  for (const auto& [key, values] : all.settings["all"]) {
    Strings known;
    for (const Method& method : methods())
      std::ranges::transform(method.options, std::back_inserter(known), &Option::name);
    if (std::ranges::count(known, name_key(key), name_key) == 0) fail_unknown("setting", key, known);
  }
  for (const std::string& size : list("train-per-class"))
    Option::integer("train-per-class", "", 1, 1e9, "").canonical(size);
  if (options.has("test") && options.has("splits")) fail<UsageError>("give --test or --splits, not both");
  if (options.number("test-share") == 1 && !options.has("train-per-class"))
    fail<UsageError>("--test-share 1 needs --train-per-class");
}

Strings Experiment::list(const std::string& option) const {
  Strings entries;
  for (const std::string& entry : split(options.text(option), ',')) {
    if (!trim(entry).empty() && !contains(entries, trim(entry))) entries.emplace_back(trim(entry));
  }
  return entries;
}

Grid Experiment::grid_of(const Method& method) const {
  Grid grid = settings.contains("all") ? settings.at("all") : Grid();
  std::erase_if(grid, [&](const auto& entry) {
    return std::ranges::none_of(
        method.options, [&](const Option& option) { return name_key(option.name) == name_key(entry.first); });
  });
  Grid own = checked_grid(method, settings.contains(method.name) ? settings.at(method.name) : Grid());
  own.merge(checked_grid(method, grid));
  return own;
}

void Experiment::set(const std::string& name, const std::string& value) {
  options.set(find_named(experiment_options(), name, "option"), value);
}

}  // namespace lupi
