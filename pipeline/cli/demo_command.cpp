#include "extract/synthetic.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/endings.h"
#include "pipeline/cli/flags.h"
#include "pipeline/cli/interrupt.h"
#include "pipeline/config/experiment_file.h"
#include "pipeline/run.h"

namespace lupi {
namespace {

constexpr int kDrawnPerClass = 40;

struct DemoExperiment {
  std::string_view title;
  std::string_view toml;
};

constexpr std::array kDemoExperiments{
    DemoExperiment{.title = "Cluttered shapes, with clean clip art and boxes at training time", .toml = R"(
      main = 'data/photos'
      features = 'dsift:words=100'
      unpaired = 'data/clipart'
      paired = 'data/boxes'
      train-per-class = 3
      output = 'shapes')"},
    DemoExperiment{.title = "Videos of gestures, with skeletons at training time", .toml = R"(
      main = 'data/videos'
      features = 'hof:words=100,size=64'
      paired = 'data/skeletons'
      train-per-class = 2
      output = 'gestures')"}};

void run_demo(const fs::path& folder, Cache& cache) {
  const fs::path data = folder / "data";
  const fs::path marker = data / ".lupi-demo";
  if (fs::exists(data) && !fs::exists(marker))
    fail("{} exists already; choose another folder with -o", data.string());

  Console console;
  console.message("This demo draws its own data. It is synthetic, and its figures say nothing about real data.");
  write_file(marker, "");
  draw_shapes(data, {.per_class = kDrawnPerClass});
  draw_gestures(data, {.per_class = kDrawnPerClass});

  for (const auto& [title, toml] : kDemoExperiments) {
    std::fflush(stdout);
    console.message("");
    console.say("== {}", title);
    const Experiment experiment = parse_request(parse_experiment_file(toml, "demo", folder));
    show_results(run_experiment(experiment, Stage::report, cache, console), console);
  }
}

}  // namespace

Action demo_command(CLI::App& command) {
  const auto flags = std::make_shared<Flags>(command, Strings{"output", "threads"});
  return [flags] {
    const RunOptions options = flags->parsed().run;
    const fs::path folder = options.output.empty() ? fs::absolute("lupi-demo") : options.output;
    with_cache(folder / "cache", options.threads, [&](Cache& cache) { run_demo(folder, cache); });
  };
}

}  // namespace lupi
