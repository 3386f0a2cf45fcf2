#include "pipeline/config/option_list.h"

namespace lupi {
namespace {

constexpr Bounds kItemCounts{.least = 1, .most = 1e9};
constexpr double kMostShards = 1e6;

int whole_number(const std::string& name, const std::string& text, Bounds bounds) {
  return static_cast<int>(*to_number(Option::integer(name, "", bounds.least, bounds.most, "").canonical(text)));
}

/// Binds a list whose entries `parse` turns into values, and `spell` back into text.
template <class Value>
void bind_list(OptionTable& table, std::vector<Value>& member, Option option, Value (*parse)(const std::string&),
               std::string (*spell)(Value)) {
  const auto parse_all = [&member, parse](const std::string& text) {
    for (const std::string& entry : split(text, ',')) {
      if (trim(entry).empty()) continue;
      const Value value = parse(std::string(trim(entry)));
      if (!contains(member, value)) member.push_back(value);
    }
  };
  const auto spell_all = [&member, spell] {
    Strings entries;
    std::ranges::transform(member, std::back_inserter(entries), spell);
    return join(entries, ",");
  };
  table.custom(std::move(option), parse_all, spell_all);
}

void bind_recipe(OptionTable& table, Recipe& recipe, const fs::path& base, std::string name, std::string help) {
  table.custom(
      Option::text(std::move(name), "", std::move(help)),
      [&recipe, &base](const std::string& text) { recipe = parse_recipe(text, base); },
      [&recipe] { return to_string(recipe, true); });
}

void declare_methods(OptionTable& table, MethodOptions& chosen) {
  bind_list<const Method*>(
      table, chosen.named,
      Option::text("methods", "", "Methods to compare; by default svm, the papers' methods that apply, and auto"),
      [](const std::string& name) { return &find_named(methods(), lower(name), "method"); },
      [](const Method* method) { return method->name; });
}

void declare_controls(OptionTable& table, bool& controls) {
  table.custom(
      Option::choice("controls", {"true", "false"}, "Whether each privileged method also runs on a placebo"),
      [&controls](const std::string& value) { controls = value == "true"; },
      [&controls] { return fmt::to_string(controls); });
}

void declare_label_counts(OptionTable& table, std::vector<int>& counts) {
  bind_list<int>(
      table, counts,
      Option::text("train-per-class", "",
                   "Labels kept in each class; the rest count as unlabelled. A list gives a learning curve, and 0 "
                   "needs a teacher"),
      [](const std::string& count) {
        return whole_number("train-per-class", count, {.least = 0, .most = kItemCounts.most});
      },
      [](int count) { return std::to_string(count); });
}

WorkSlice parse_slice(const std::string& text) {
  const Strings parts = split(text, '/');
  if (parts.size() != 2) fail<UsageError>("--shard is i/n, for the commands extract and evaluate");

  const int count = whole_number("--shard", parts[1], {.least = 1, .most = kMostShards});
  const int number = whole_number("--shard", parts[0], {.least = 1, .most = static_cast<double>(count)});
  return {.index = static_cast<std::uint64_t>(number - 1), .count = static_cast<std::uint64_t>(count)};
}

void declare_run(OptionTable& table, RunOptions& run) {
  table.flag(run.strict, "strict", "Stop at any file that cannot be used");
  table.flag(run.allow_alike, "allow-alike",
             "Go on although many different files are blank, or have the same features");
  table.path(run.export_file, "export", "Write the main source's features to a .npz, .csv or .libsvm file");
  table.flag(run.force, "force", "Let --export replace a file that is no earlier export");

  table.path(run.output, "output",
             "The folder for the results; by default lupi-out, for the stages that have results");
  table.path(run.cache, "cache", "The cache folder; by default $LUPI_CACHE, else lupi in the user's cache folder");
  table.integer(run.threads, "threads", {.least = 1, .most = 4096},
                "The most threads to use; by default one for each core");
  table.choice(run.device, "device", device_names(), "Where networks run");
  table.custom(
      Option::text("shard", "", "i/n: do only the i-th of n parts of the stage's work, into the cache"),
      [&run](const std::string& text) { run.slice = parse_slice(text); },
      [&run] { return run.slice ? fmt::format("{}/{}", run.slice->index + 1, run.slice->count) : ""; });
}

}  // namespace

void ExperimentOptions::declare_config(OptionTable& table) {
  ExperimentConfig& config = experiment.config;
  DataOptions& data = config.data;
  TrialOptions& trials = config.trials;
  MethodOptions& training = config.methods;

  bind_recipe(table, data.main.features, base, "features",
              "The main view's recipe, name[:key=value,...]; A+B concatenates");
  bind_recipe(table, for_privileged.features, base, "privileged-features",
              "The privileged sources' recipe; by default the main one, where it applies");
  bind_recipe(table, data.teacher, base, "teacher",
              "A larger network that sees the training items only, and reads the class names if it can");
  table.path(data.descriptions, "descriptions", "A CSV file with class,description, to read in place of the names");
  table.text(for_privileged.pair_by, "pair-by", "A regex whose first capture on an id joins twins to main items");
  table.choice(data.main.media, "media", media_names(), "What the main source holds, where its files do not say");
  table.choice(for_privileged.media, "privileged-media", media_names(), "The same for the privileged sources");

  declare_methods(table, training);
  table.choice(trials.tasks, "tasks", {"multiclass", "one-vs-rest", "one-vs-one"},
               "What to evaluate; the saved model is always multiclass");
  table.choice(config.metric, "metric", metric_names(), "What gains and tests are computed on");
  declare_controls(table, training.controls);

  table.list(data.classes, "classes",
             "Use only these classes. Where a network reads their names, they need no labels");
  table.integer(data.random_classes, "random-classes", {.least = 2, .most = 1e6},
                "Use only this many classes, drawn with the seed");
  table.text(data.label_pattern, "label", "A regex whose first capture on a file name is its class");
  table.text(data.group_pattern, "group",
             "A regex whose first capture on an id is its group, which no split divides");

  declare_label_counts(table, trials.train_per_class);
  table.integer(trials.test_per_class, "test-per-class", kItemCounts, "At most this many test items in each class");
  table.integer(training.privileged_per_class, "privileged-per-class", kItemCounts,
                "At most this many unpaired items in each class");
  table.number(trials.test_fraction, "test-share", {.least = 0.001, .most = 1},
               "The share of items to test on; 1 is all that --train-per-class leaves");
  table.integer(trials.repeats, "repeats", {.least = 0, .most = 10000}, "Random splits; 0 skips the evaluation");
  table.integer(config.seed, "seed", {.least = 0, .most = std::numeric_limits<int>::max()},
                "Seeds the splits, the folds and the placebos");
  table.integer(training.folds, "folds", {.least = 2, .most = 100}, "Cross-validation folds for choosing settings");
  table.integer(training.fold_repeats, "fold-repeats", {.least = 1, .most = 100},
                "How many times those folds are drawn");
  table.flag(data.pair_within_class, "pair-within-class",
             "Let paired methods use an unpaired source, by seeded pairs within each class");
  table.path(data.test, "test", "A fixed test set");
  table.path(trials.splits, "splits", "Given splits, in the form of splits.csv");
  table.text(config.protocol, "protocol", "A paper's protocol; see `lupi list protocols`");

  table.number(config.model.min_score, "min-score", {.least = 0, .most = 1},
               "Leave a label empty if its probability is below this");
  table.flag(config.model.embed_weights, "embed-weights", "Put the network's weights into model.lupi");
}

void ExperimentOptions::declare(OptionTable& table) {
  declare_config(table);
  declare_run(table, experiment.run);
}

const OptionList& experiment_options() {
  static const OptionList options = declared_options<ExperimentOptions>();
  return options;
}

}  // namespace lupi
