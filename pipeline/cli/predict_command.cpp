#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/endings.h"
#include "pipeline/cli/flags.h"
#include "pipeline/cli/interrupt.h"
#include "pipeline/model/predict_source.h"

namespace lupi {
namespace {

struct PredictArguments {
  fs::path model;
  fs::path source;
  fs::path weights;
};

void print_predictions(const PredictArguments& given, const Experiment& options, Cache& cache) {
  Console console;
  const auto cached_digest = [&](const fs::path& file) { return digest_files({&file}, cache, console)[0].content; };
  const SavedModel model = locate_weights(read_model(given.model), given.weights, cached_digest);
  const PredictedSource predicted =
      predict_source(model, given.source, options.config.data.main.media,
                     {.device = options.run.device, .allow_alike = options.run.allow_alike}, cache, console);

  fmt::print("{}", predictions_csv(predicted.predictions, options.config.model.min_score));
  show_skipped(predicted.skipped, predicted.source.strays, console);
  check_skipped(predicted.source, predicted.skipped, options.run.strict);
}

}  // namespace

Action predict_command(CLI::App& command) {
  const auto given = std::make_shared<PredictArguments>();
  command.add_option("model", given->model, "A model.lupi file")->required();
  command.add_option("source", given->source, "A file, a folder, a manifest or a table; it needs no labels")
      ->required();
  command.add_option("--weights", given->weights, "Where the model's own weights file is now")->type_name("PATH");
  const auto flags = std::make_shared<Flags>(
      command, Strings{"media", "min-score", "strict", "allow-alike", "cache", "threads", "device"});

  return [given, flags] {
    const Experiment options = flags->parsed();
    const fs::path root = cache_folder(options.run.cache);
    with_cache(Cache::is_writable(root) ? root : fs::path(), options.run.threads,
               [&](Cache& cache) { print_predictions(*given, options, cache); });
  };
}

}  // namespace lupi
