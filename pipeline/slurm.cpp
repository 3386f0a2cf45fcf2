#include "pipeline/slurm.h"

#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <set>

#include "pipeline/console.h"

namespace lupi {
namespace {

/// sbatch reads the user's options itself, quotes and all, and they override ours. Paths come as arguments, so that
/// no shell reads them.
std::string job_script(const SlurmOptions& slurm, const std::string& command, int threads) {
  std::string given = join(slurm.sbatch, " ");
  std::ranges::replace(given, '\n', ' ');
  return fmt::format(R"(#!/bin/sh
#SBATCH --job-name=lupi-{} --output=%a.log --cpus-per-task={}
#SBATCH {}
"$1" {} experiment.toml --shard "$SLURM_ARRAY_TASK_ID/{}" --threads "$SLURM_CPUS_PER_TASK" &&
  touch "$SLURM_ARRAY_TASK_ID.done"
)",
                     command, std::max(threads, 1), given, command, slurm.tasks);
}

/// Runs a program with its output on standard error, and waits for it.
void run_program(Strings words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;  // This process blocks Ctrl-C, and the child should not.
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) fail("--slurm cannot run {}: {}", words[0], std::generic_category().message(error));
  ::waitpid(child, nullptr, 0);
}

/// The tasks that some of the pieces fall to, counted from 1.
std::set<std::uint64_t> tasks_of(const std::vector<std::uint64_t>& pieces, int count) {
  std::set<std::uint64_t> tasks;
  for (const std::uint64_t piece : pieces) tasks.insert(1 + piece % count);
  return tasks;
}

}  // namespace

void run_job_array(const SlurmOptions& slurm, const std::string& command, Experiment experiment,
                   const std::vector<std::uint64_t>& missing, Cache& cache) {
  cache.flush();
  const fs::path root = fs::absolute(cache.root());
  const fs::path folder = root / fmt::format("slurm-{:08x}", std::random_device()());
  const std::string script = job_script(slurm, command, experiment.options.integer("threads"));
  for (const char* const name : {"output", "export", "threads"}) experiment.options.clear(name);
  if (command != "extract") experiment.set("device", "cpu");
  experiment.set("cache", root);
  write_file(folder / "experiment.toml", experiment.to_toml());
  write_file(folder / "job.sh", script);

  const std::set<std::uint64_t> tasks = tasks_of(missing, slurm.tasks);
  say("{}: waiting for {} of {} Slurm tasks; their logs are in {}", command, tasks.size(), slurm.tasks,
      folder.string());
  run_program({"sbatch", "--wait", fmt::format("--array={}", fmt::join(tasks, ",")), "--chdir", folder,
               folder / "job.sh", fs::read_symlink("/proc/self/exe")});

  // sbatch's own status misses a task that was cancelled before it started.
  Strings unfinished;
  for (const std::uint64_t task : tasks) {
    if (!fs::exists(folder / fmt::format("{}.done", task))) unfinished.push_back(std::to_string(task));
  }
  if (unfinished.empty()) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    return;
  }
  if (const fs::path log = folder / (unfinished[0] + ".log"); fs::exists(log)) {
    const std::string text = read_file(log);
    if (!trim(text).empty()) say("task {} ended with: {}", unfinished[0], lines_of(trim(text)).back());
  }
  fail("{} of {} Slurm tasks did not finish ({}); run the same command again to do only what is missing",
       unfinished.size(), tasks.size(), some_of(unfinished));
}

}  // namespace lupi
