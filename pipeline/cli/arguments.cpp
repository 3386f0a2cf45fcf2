#include "pipeline/cli/arguments.h"

#include "core/parallel.h"
#include "pipeline/cache/maintenance.h"
#include "pipeline/cli/catalogue.h"
#include "pipeline/cli/completion.h"
#include "pipeline/cli/interrupt.h"
#include "pipeline/console.h"
#include "pipeline/run.h"

namespace lupi {
namespace {

/// A command's flags for some of the experiment options, and what was given for them.
class Flags {
 public:
  Flags(CLI::App& command, const Strings& names) {
    for (const Option& option : experiment_options()) {
      if (!names.empty() && !contains(names, option.name)) continue;
      const std::string flag = (option.name == "output" ? "-o,--" : "--") + option.name;
      const std::string help =
          option.help +
          (option.choices.empty() || option.type == Option::Type::flag ? "" : ": " + join(option.choices));
      if (option.type == Option::Type::flag) {
        command.add_flag_callback(flag, [&] { given_[option.name] = "true"; }, help);
        continue;
      }
      const bool numeric = option.type == Option::Type::integer || option.type == Option::Type::number;
      command
          .add_option_function<std::string>(
              flag, [&](const std::string& value) { given_[option.name] = value; }, help)
          ->type_name(numeric                             ? "N"
                      : option.type == Option::Type::path ? "PATH"
                                                          : "TEXT")
          ->default_str(option.fallback.substr(0, 10))
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    }
  }

  Request request() const {
    Request request;
    for (const auto& [name, value] : given_) request.set(name, value, fs::current_path());
    return request;
  }

  Options options() const {
    Options options(experiment_options());
    for (const auto& [name, value] : request().options)
      options.set(find_named(experiment_options(), name, "option"), value);
    return options;
  }

 private:
  std::map<std::string, std::string> given_;
};

Action stage_command(CLI::App& command, Stage stage) {
  struct Arguments {
    fs::path source;
    Strings paired, unpaired, settings, scores;
    SlurmOptions slurm;
  };
  const auto given = std::make_shared<Arguments>();
  command
      .add_option("source", given->source,
                  "A folder, a manifest, a table of features, or an experiment file (.toml)")
      ->required();
  command.add_option("--paired", given->paired, "Privileged twins of the main items")
      ->type_name("PATH")
      ->allow_extra_args(false);
  command
      .add_option("--unpaired", given->unpaired,
                  "A privileged collection of the same classes, or a class-attribute table")
      ->type_name("PATH")
      ->allow_extra_args(false);
  command.add_option("--set", given->settings, "Fix a setting, or give its grid; METHOD may be all")
      ->type_name("METHOD.KEY=V[,V...]")
      ->allow_extra_args(false);
  command.add_option("--scores", given->scores, "Someone else's method, scored on these splits")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  CLI::Option* const slurm =
      command
          .add_option("--slurm", given->slurm.tasks,
                      "Spread extraction and evaluation over a Slurm job array of this many tasks")
          ->type_name("N")
          ->check(CLI::Range(1, 10000).description(""));
  command
      .add_option("--sbatch", given->slurm.sbatch,
                  "Options for sbatch, as in --sbatch='--partition=gpu --gres=gpu:1'")
      ->type_name("OPTIONS")
      ->allow_extra_args(false)
      ->needs(slurm);
  return [given, stage, flags = std::make_shared<Flags>(command, Strings())] {
    const auto absolute = [](const fs::path& path) { return fs::absolute(path).lexically_normal(); };
    Request above = flags->request();
    for (const std::string& path : given->paired)
      above.privileged.push_back({SourceSpec::Role::paired, absolute(path)});
    for (const std::string& path : given->unpaired)
      above.privileged.push_back({SourceSpec::Role::unpaired, absolute(path)});
    for (const std::string& setting : given->settings) above.add_setting(setting);
    for (const std::string& pair : given->scores) above.add_scores(pair, fs::current_path());
    Request request;
    if (extension_of(given->source) == ".toml") {
      request =
          parse_experiment_file(read_text(given->source), given->source, absolute(given->source).parent_path());
    } else {
      above.main = absolute(given->source);
    }
    request.override_with(above);
    const Experiment experiment(request);
    with_cache(cache_folder(experiment.options.text("cache")), experiment.options.integer("threads"),
               [&](Cache& cache) { run_experiment(experiment, stage, cache, given->slurm); });
  };
}

Action predict_command(CLI::App& command) {
  const auto given = std::make_shared<PredictOptions>();
  command.add_option("model", given->model, "A model.lupi file")->required();
  command.add_option("source", given->source, "A file, a folder, a manifest or a table; it needs no labels")
      ->required();
  command.add_option("--weights", given->weights, "Where the model's own weights file is now")->type_name("PATH");
  return [given, flags = std::make_shared<Flags>(command, Strings{"media", "min-score", "strict", "allow-alike",
                                                                  "cache", "threads", "device"})] {
    const Options options = flags->options();
    given->media = options.text("media");
    given->device = options.text("device");
    given->min_score = options.number("min-score");
    given->strict = options.flag("strict");
    given->allow_alike = options.flag("allow-alike");
    const fs::path root = cache_folder(options.text("cache"));
    with_cache(Cache::is_writable(root) ? root : fs::path(), options.integer("threads"),
               [&](Cache& cache) { predict(*given, cache); });
  };
}

Action render_command(CLI::App& command) {
  const auto given = std::make_shared<std::pair<fs::path, std::string>>("", "auto");
  command.add_option("source", given->first, "A mesh, or a folder of them")->required();
  command.add_option("--up", given->second,
                     "The axis that points up: x, y, z, -x, -y or -z; auto is z for OFF and STL, y for the rest");
  return [given, flags = std::make_shared<Flags>(command, Strings{"output", "threads"})] {
    const Options options = flags->options();
    with_threads(options.integer("threads"), [&] {
      render(given->first, given->second, options.has("output") ? options.text("output") : "lupi-views");
    });
  };
}

Action demo_command(CLI::App& command) {
  return [flags = std::make_shared<Flags>(command, Strings{"output", "threads"})] {
    const Options options = flags->options();
    const fs::path folder = options.has("output") ? fs::path(options.text("output")) : fs::absolute("lupi-demo");
    with_cache(folder / "cache", options.integer("threads"), [&](Cache& cache) { demo(folder, cache); });
  };
}

Action list_command(CLI::App& command) {
  const auto topic = std::make_shared<std::string>();
  command.add_option("topic", *topic, "features, methods or protocols")->required();
  return [topic] { fmt::print("{}", catalogue(*topic)); };
}

Action cache_command(CLI::App& command) {
  const auto given = std::make_shared<std::pair<std::string, CleanOptions>>();
  CleanOptions& clean = given->second;
  command.add_option("action", given->first, "list, verify or clean")->required();
  command.add_option("store", clean.store, "For clean: only the stores whose names start with this");
  command.add_flag("--dry-run", clean.dry_run, "For clean: only print what would be removed");
  command.add_flag("--damaged", clean.only_damaged, "For clean: only damaged files");
  command
      .add_option("--older-than", clean.older_than_days,
                  "For clean: only files written more than this many days ago")
      ->type_name("DAYS");
  return [given, flags = std::make_shared<Flags>(command, Strings{"cache"})] {
    const auto& [action, options] = *given;
    const fs::path root = cache_folder(flags->options().text("cache"));
    if (action == "list") {
      const std::string table = list_cache(root);
      fmt::print("{}{}\n{}", root.string(), table.empty() ? " is empty" : "", table);
    } else if (action == "verify") {
      std::size_t intact = 0;
      const Strings problems = verify_cache(root, intact);
      for (const std::string& problem : problems) fmt::print("{}\n", problem);
      fmt::print("{} intact\n", counted(intact, "shard"));
      if (!problems.empty())
        fail("{} damaged; nothing damaged is used, and `lupi cache clean --damaged` removes it",
             counted(problems.size(), "shard"));
    } else if (action == "clean") {
      const auto [files, bytes] = clean_cache(root, options);
      for (std::size_t i = 0; options.dry_run && i < files.size(); ++i) fmt::print("{}\n", files[i].string());
      fmt::print("{} {}, {:.1f} MB\n", options.dry_run ? "would remove" : "removed", counted(files.size(), "file"),
                 static_cast<double>(bytes) / 1e6);
    } else {
      fail_unknown("cache action", action, {"list", "verify", "clean"});
    }
  };
}

Action completion_command(CLI::App& command) {
  return [&command] { fmt::print("{}", completion_script(*command.get_parent())); };
}

}  // namespace

std::vector<Command> commands() {
  const auto stage = [](Stage last) { return [=](CLI::App& command) { return stage_command(command, last); }; };
  return {{"run", "Do every stage: scan, extract, evaluate, train and report", stage(Stage::report)},
          {"scan", "Show what is there: classes, counts, pairs, groups and problems; with -o, a contact sheet",
           stage(Stage::scan)},
          {"extract", "Extract features into the cache", stage(Stage::extract)},
          {"evaluate", "Compare methods on repeated splits, and give the verdict", stage(Stage::evaluate)},
          {"train", "Train and save a model on every label", stage(Stage::train)},
          {"report", "Write report.html, with its plots and tables", stage(Stage::report)},
          {"predict", "Print id,label,score for new items", predict_command},
          {"render", "Write the views that are rendered from meshes", render_command},
          {"cache", "List, verify or clean the cache", cache_command},
          {"list", "List the features, methods or protocols", list_command},
          {"demo", "Draw a small synthetic example, and run every stage on it", demo_command},
          {"completion", "Print a completion script for bash and zsh", completion_command}};
}

}  // namespace lupi
