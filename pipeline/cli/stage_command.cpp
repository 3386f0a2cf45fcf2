#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/endings.h"
#include "pipeline/cli/flags.h"
#include "pipeline/cli/interrupt.h"
#include "pipeline/cli/slurm.h"
#include "pipeline/config/experiment_file.h"
#include "pipeline/run.h"

namespace lupi {
namespace {

/// The arguments that are not among the experiment's single options.
struct StageArguments {
  fs::path source;
  Strings paired;
  Strings unpaired;
  Strings settings;
  Strings scores;
  SlurmOptions slurm;
};

void declare_arguments(CLI::App& command, StageArguments& given) {
  const auto repeatable = [&](const char* flag, Strings& values, const char* placeholder, const char* help) {
    return command.add_option(flag, values, help)->type_name(placeholder)->allow_extra_args(false);
  };
  command
      .add_option("source", given.source,
                  "A folder, a manifest, a table of features, or an experiment file (.toml)")
      ->required();
  repeatable("--paired", given.paired, "PATH", "Privileged twins of the main items");
  repeatable("--unpaired", given.unpaired, "PATH",
             "A privileged collection of the same classes, or a class-attribute table");
  repeatable("--set", given.settings, "METHOD.KEY=V[,V...]", "Fix a setting, or give its grid; METHOD may be all");
  repeatable("--scores", given.scores, "NAME=FILE", "Someone else's method, scored on these splits");

  constexpr int kMostTasks = 10000;
  CLI::Option* const slurm =
      command
          .add_option("--slurm", given.slurm.tasks,
                      "Spread extraction and evaluation over a Slurm job array of this many tasks")
          ->type_name("N")
          ->check(CLI::Range(1, kMostTasks).description(""));
  repeatable("--sbatch", given.slurm.sbatch, "OPTIONS",
             "Options for sbatch, as in --sbatch='--partition=gpu --gres=gpu:1'")
      ->needs(slurm);
}

fs::path absolute_path(const fs::path& path) { return fs::absolute(path).lexically_normal(); }

/// The flags, over the experiment file if the source is one.
Request request_of(const StageArguments& given, Request flags) {
  for (const std::string& path : given.paired)
    flags.privileged.push_back({.role = SourceSpec::Role::paired, .path = absolute_path(path)});
  for (const std::string& path : given.unpaired)
    flags.privileged.push_back({.role = SourceSpec::Role::unpaired, .path = absolute_path(path)});
  for (const std::string& setting : given.settings) flags.add_setting(setting);
  for (const std::string& pair : given.scores) flags.add_scores(pair, fs::current_path());

  Request request{};
  if (extension_of(given.source) == ".toml") {
    request =
        parse_experiment_file(read_text(given.source), given.source, absolute_path(given.source).parent_path());
  } else {
    flags.main = absolute_path(given.source);
  }
  request.override_with(flags);
  return request;
}

void run_stages(const Experiment& experiment, Stage last, const SlurmOptions& slurm, Cache& cache) {
  Console console;
  Delegator delegator;
  if (slurm.tasks > 0) {
    delegator = [&](Stage stage, const Experiment& resolved, const std::vector<std::uint64_t>& missing) {
      run_job_array(slurm, stage == Stage::extract ? "extract" : "evaluate", resolved, missing, cache);
    };
  }

  const RunResult result = run_experiment(experiment, last, cache, console, delegator);
  if (last == Stage::scan) {
    show_scan(result.catalog, experiment.run.output, console);
  } else {
    show_results(result, console);
  }
}

}  // namespace

Action stage_command(CLI::App& command, Stage last) {
  const auto given = std::make_shared<StageArguments>();
  declare_arguments(command, *given);
  const auto flags = std::make_shared<Flags>(command);

  return [given, flags, last] {
    Experiment experiment = parse_request(request_of(*given, flags->request()));
    RunOptions& options = experiment.run;
    if (last >= Stage::evaluate && options.output.empty()) options.output = fs::absolute("lupi-out");
    with_cache(cache_folder(options.cache), options.threads,
               [&](Cache& cache) { run_stages(experiment, last, given->slurm, cache); });
  };
}

}  // namespace lupi
