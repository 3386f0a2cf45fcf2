#include "pipeline/cli/slurm.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <random>
#include <set>

#include "pipeline/cli/console.h"
#include "pipeline/cli/sbatch_options.h"
#include "pipeline/config/experiment_file.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// One of Slurm's commands, running. Both of its outputs come back through a pipe.
class SlurmCommand {
 public:
  explicit SlurmCommand(Strings words) {
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("--slurm cannot open a pipe to {}", words[0]);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDERR_FILENO);

    // The child gets no blocked signals, and a process group of its own: Ctrl-C must not end an sbatch that has
    // submitted a job and not yet said which.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    const int error = posix_spawnp(&process_, arguments[0], &files, &attributes, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);

    ::close(ends[1]);
    output_ = ends[0];
    if (error == 0) return;
    ::close(output_);
    fail("--slurm cannot run {}: {}", words[0], std::generic_category().message(error));
  }
  SlurmCommand(const SlurmCommand&) = delete;
  SlurmCommand& operator=(const SlurmCommand&) = delete;
  ~SlurmCommand() {
    ::close(output_);
    ::waitpid(process_, nullptr, 0);
  }

  pid_t process() const { return process_; }

  /// Waits for the next line. There is none when the command has ended.
  std::optional<std::string> next_line() const {
    std::string line;
    char c = 0;
    while (::read(output_, &c, 1) == 1) {
      if (c == '\n') return line;
      line += c;
    }
    return line.empty() ? std::nullopt : std::optional(line);
  }

 private:
  pid_t process_ = 0;
  int output_ = -1;
};

/// The job array that this process waits for. Like a signal, it belongs to the whole process.
struct AwaitedArray {
  std::mutex mutex;
  std::condition_variable changed;
  pid_t sbatch = 0;  ///< 0 while nothing is awaited.
  std::string job;   ///< Empty until Slurm has accepted it.
};

AwaitedArray& awaited_array() {
  static AwaitedArray array;
  return array;
}

/// Whether a line is the answer of `sbatch --parsable`: ID, or ID;CLUSTER.
bool names_job(const std::string& line) {
  const std::string_view id = std::string_view(line).substr(0, line.find(';'));
  return !id.empty() && id.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Ends whatever is left of a job, and returns scancel's complaint, if it has one.
std::string cancel_job(const std::string& job) {
  const Strings parts = split(job, ';');
  Strings words{"scancel", "--quiet", parts[0]};
  if (parts.size() > 1) words.push_back("--clusters=" + parts[1]);

  const SlurmCommand scancel(words);
  std::string complaint;
  while (const std::optional<std::string> line = scancel.next_line()) complaint = *line;
  return complaint;
}

struct Submission {
  std::string job;    ///< Empty if it was rejected.
  Strings rejection;  ///< What sbatch said before it named a job.
};

/// Runs sbatch to its end. Meanwhile `cancel_job_array` can find the job.
Submission submit_and_wait(const Strings& words) {
  AwaitedArray& awaited = awaited_array();
  std::unique_lock starting(awaited.mutex);
  const SlurmCommand sbatch(words);
  awaited.sbatch = sbatch.process();
  starting.unlock();

  Submission submission;
  while (const std::optional<std::string> line = sbatch.next_line()) {
    if (submission.job.empty() && names_job(*line)) {
      submission.job = *line;
      const std::scoped_lock lock(awaited.mutex);
      awaited.job = *line;
      awaited.changed.notify_all();
      continue;
    }
    Console().message(*line);
    if (submission.job.empty()) submission.rejection.push_back(*line);
  }

  const std::scoped_lock lock(awaited.mutex);
  awaited.sbatch = 0;
  awaited.job.clear();
  awaited.changed.notify_all();
  return submission;
}

/// The paths of lupi and of the array's folder come as arguments, so that no shell reads them.
std::string job_script(const std::string& command, int tasks) {
  return fmt::format(R"(#!/bin/sh
"$1" {} "$2/experiment.toml" --shard "$SLURM_ARRAY_TASK_ID/{}" \
  --threads "${{SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}}" && touch "$2/$SLURM_ARRAY_TASK_ID.done"
)",
                     command, tasks);
}

/// The tasks that some of the pieces fall to, counted from 1.
std::set<std::uint64_t> tasks_of(const std::vector<std::uint64_t>& pieces, int count) {
  std::set<std::uint64_t> tasks;
  for (const std::uint64_t piece : pieces) tasks.insert(1 + piece % count);
  return tasks;
}

/// sbatch's own status misses a task that was cancelled before it started.
Strings unfinished_tasks(const std::set<std::uint64_t>& tasks, const fs::path& folder) {
  Strings unfinished;
  for (const std::uint64_t task : tasks) {
    if (!fs::exists(folder / fmt::format("{}.done", task))) unfinished.push_back(std::to_string(task));
  }
  return unfinished;
}

Strings sbatch_command(const std::string& stage, const fs::path& folder, const std::set<std::uint64_t>& tasks,
                       int threads, const SbatchRequest& request) {
  Strings words{"sbatch", "--wait", "--parsable", "--output=%a.log"};
  words.push_back("--job-name=lupi-" + stage);
  words.push_back("--chdir=" + folder.string());
  words.push_back(fmt::format("--array={}{}", fmt::join(tasks, ","), request.throttle));
  if (!request.sets_cpus) words.push_back(fmt::format("--cpus-per-task={}", threads));

  // Of two options with one name sbatch takes the later, so the user's come last.
  words.insert(words.end(), request.words.begin(), request.words.end());
  words.insert(words.end(), {folder / "job.sh", fs::read_symlink("/proc/self/exe"), folder});
  return words;
}

void say_last_words(const std::string& task, const fs::path& folder) {
  const fs::path log = folder / (task + ".log");
  if (!fs::exists(log)) return;
  const std::string text = read_file(log);
  if (!trim(text).empty()) Console().say("task {} ended with: {}", task, lines_of(trim(text)).back());
}

}  // namespace

void run_job_array(const SlurmOptions& slurm, const std::string& command, Experiment experiment,
                   const std::vector<std::uint64_t>& missing, Cache& cache) {
  const bool runs_networks = command == "extract";
  const SbatchRequest request = sbatch_request(slurm, runs_networks);
  const int threads = experiment.run.threads.value_or(1);
  const std::set<std::uint64_t> tasks = tasks_of(missing, slurm.tasks);

  cache.flush();
  const fs::path root = fs::absolute(cache.root());
  const fs::path folder = root / fmt::format("slurm-{:08x}", std::random_device()());

  // The tasks only fill the cache, each with the threads that Slurm gives it.
  experiment.run.output.clear();
  experiment.run.export_file.clear();
  experiment.run.threads.reset();
  experiment.run.cache = root;
  if (!runs_networks) experiment.run.device = Device::cpu;
  write_file(folder / "experiment.toml", to_toml(experiment));
  write_file(folder / "job.sh", job_script(command, slurm.tasks));

  const Strings words = sbatch_command(command, folder, tasks, threads, request);
  Console().say("{}: waiting for {} of {} Slurm tasks; their logs are in {}", command, tasks.size(), slurm.tasks,
                folder.string());
  const Submission submission = submit_and_wait(words);
  const Strings unfinished = unfinished_tasks(tasks, folder);

  std::error_code ignored;
  if (unfinished.empty() || submission.job.empty()) fs::remove_all(folder, ignored);
  if (unfinished.empty()) return;
  if (submission.job.empty()) {
    fail(
        "Slurm did not accept the job array to {} ({:.300}); change --sbatch, --slurm or --threads to suit the "
        "cluster",
        command, join(submission.rejection, "; "));
  }

  cancel_job(submission.job);  // sbatch also ends when it loses touch with a job that goes on.
  say_last_words(unfinished[0], folder);
  fail("{} of {} Slurm tasks did not finish ({}); run the same command again to do only what is missing",
       unfinished.size(), tasks.size(), some_of(unfinished));
}

void cancel_job_array() {
  constexpr std::chrono::seconds kSubmissionTime(10);  // Slurm's default MessageTimeout.
  AwaitedArray& awaited = awaited_array();
  std::unique_lock lock(awaited.mutex);
  awaited.changed.wait_for(lock, kSubmissionTime, [&] { return awaited.sbatch == 0 || !awaited.job.empty(); });
  lock.release();  // The mutex stays locked, so that no thread goes on to submit or to report.
  if (awaited.sbatch == 0) return;

  ::kill(awaited.sbatch, SIGTERM);
  if (awaited.job.empty()) fail("sbatch had not answered; look for its job with squeue");
  const std::string complaint = cancel_job(awaited.job);
  if (!complaint.empty()) fail("the Slurm job {} may still be running: {}", awaited.job, complaint);
  Console().say("cancelled the Slurm job {}", awaited.job);
}

}  // namespace lupi
