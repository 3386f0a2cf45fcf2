#include "pipeline/run.h"

#include "pipeline/data/tables/column_matching.h"
#include "pipeline/evaluate/final_model.h"
#include "pipeline/features/copies/copies.h"
#include "pipeline/phrases.h"
#include "pipeline/report/catalog_text.h"
#include "pipeline/report/export.h"
#include "pipeline/report/run_files.h"
#include "pipeline/stopwatch.h"

namespace lupi {
namespace {

/// What all the steps of one run are given.
struct RunContext {
  const Experiment& experiment;
  Stage last;
  Cache& cache;
  Observer& observer;
  const Delegator& delegator;

  bool exports() const { return !experiment.run.export_file.empty() && !experiment.run.slice; }
  bool needs_features() const { return last > Stage::extract || exports(); }
};

Workers workers_for(Stage stage, const Catalog& catalog, const RunContext& run) {
  if (!run.delegator)
    return {.slice = stage == run.last ? run.experiment.run.slice.value_or(WorkSlice()) : WorkSlice()};
  return {.delegate = [stage, &catalog, &run](const std::vector<std::uint64_t>& missing) {
    run.delegator(stage, with_sources_resolved(run.experiment, catalog), missing);
  }};
}

ExtractionOptions extraction_options(const Catalog& catalog, const RunContext& run) {
  const RunOptions& options = run.experiment.run;
  return {.device = run.delegator ? Device::cpu : options.device,
          .keep_features = run.needs_features(),
          .allow_alike = options.allow_alike,
          .workers = workers_for(Stage::extract, catalog, run)};
}

void tell_extraction(const RunResult& result, double seconds, bool has_output, Observer& observer) {
  const std::vector<Skipped> skipped = result.skipped();
  observer.say("extract: {} extracted, {} cached, {} skipped, in {}", result.total(&SourceFeatures::extracted),
               result.total(&SourceFeatures::cached), skipped.size(), duration_text(seconds));

  const std::size_t most_shown = has_output ? 5 : 100;  // An output folder lists them all.
  for (std::size_t i = 0; i < std::min(skipped.size(), most_shown); ++i)
    observer.say("  skipped {}: {}", skipped[i].path, skipped[i].reason);
}

void refuse_many_skipped(const RunResult& result, const std::optional<OutputFolder>& output,
                         const RunContext& run) {
  try {
    for (std::size_t s = 0; s < result.features.size(); ++s)
      check_skipped(result.catalog.sources[s], result.features[s].skipped, run.experiment.run.strict);
  } catch (const Error&) {
    // For the list of skipped files, but never at the price of earlier results.
    if (output && !output->holds_a_run()) write_run(*output, run.experiment, result, Stage::extract, run.observer);
    throw;
  }
}

Assessment assess(Evaluation evaluation, const LearningData& learning, const RunContext& run) {
  const Dataset& data = learning.dataset;
  Assessment assessment{.evaluation = std::move(evaluation)};
  const Evaluation& evaluated = assessment.evaluation;
  assessment.privileged_view = check_privileged_view(data, evaluated.trials);
  assessment.findings = summarise(data, evaluated, run.experiment.config.metric);
  assessment.verdict = judge(data, evaluated, assessment.findings, assessment.privileged_view);
  assessment.warnings = check_class_names(learning, run.experiment.config);
  if (run.last >= Stage::report) assessment.traces = trace_solvers(data, evaluated, run.cache);
  return assessment;
}

SavedModel train_saved_model(const RunResult& result, const RunContext& run) {
  const Source& main = result.catalog.main();
  Classifier classifier = train_final_model(*result.data, result.assessment->evaluation, run.experiment.config,
                                            run.cache, run.observer);
  record_features(main, classifier);
  return {.classifier = std::move(classifier),
          .media = main.media,
          .recipe = main.recipe,
          .vocabularies = result.features[0].vocabularies};
}

Predictions predict_own_items(const LearningData& data, const Classifier& classifier) {
  const std::vector<const Item*>& items = data.main.items;
  const Indices own = indices_where(std::ssize(items), [&](int i) { return !items[i]->external; });
  Strings ids;
  for (const int i : own) ids.push_back(items[i]->id);
  return {.ids = std::move(ids),
          .classes = classifier.classes,
          .probabilities = class_probabilities(classifier, data.dataset.main, own)};
}

/// A warning if a class that has only a name was found in no item, so that the student saw nothing of it.
Strings unlearned_classes(const Predictions& predictions, const Catalog& catalog) {
  const Indices counts = predicted_counts(predictions);
  Indices unlearned = catalog.named_only;
  std::erase_if(unlearned, [&](int c) { return counts[c] > 0; });
  if (unlearned.empty()) return {};
  return {fmt::format(
      "no item seems to be of these classes, so the model has not learned them: {}; add some items of each",
      some_of(take(catalog.classes, unlearned)))};
}

void learn(const Plan& plan, const CopySets& copies, RunResult& result, const RunContext& run) {
  result.data =
      assemble(result.catalog, result.features, result.teacher, copies, plan.config.data.pair_within_class);
  Evaluation evaluation =
      evaluate(*result.data, plan, workers_for(Stage::evaluate, result.catalog, run), run.cache, run.observer);
  if (run.experiment.run.slice) return;

  result.assessment = assess(std::move(evaluation), *result.data, run);
  if (run.last < Stage::train) return;
  result.model = train_saved_model(result, run);
  result.predictions = predict_own_items(*result.data, result.model->classifier);
  std::ranges::move(unlearned_classes(result.predictions, result.catalog),
                    std::back_inserter(result.assessment->warnings));
}

void check_run_options(const RunContext& run) {
  const RunOptions& options = run.experiment.run;
  if (options.slice && run.last != Stage::extract && run.last != Stage::evaluate)
    fail<UsageError>("--shard is i/n, for the commands extract and evaluate");
  if (options.slice && run.delegator) fail<UsageError>("give --slurm or --shard, not both");
  if (!options.export_file.empty()) check_export(run.experiment);
}

}  // namespace

RunResult run_experiment(const Experiment& experiment, Stage last, Cache& cache, Observer& observer,
                         const Delegator& delegator) {
  const RunContext run{
      .experiment = experiment, .last = last, .cache = cache, .observer = observer, .delegator = delegator};
  check_run_options(run);
  for (const std::string& note : experiment.notes) observer.say("note: {}", note);

  RunResult result{.catalog = scan(experiment.config.data, experiment.config.seed, cache, observer)};
  if (last == Stage::scan) return result;
  for (const std::string& line : describe(result.catalog)) observer.say("scan: {}", line);

  std::optional<Plan> plan;
  if (last >= Stage::evaluate) plan = make_plan(result.catalog, experiment.config);
  const std::optional<OutputFolder> output = open_output(experiment.run, last);

  const Stopwatch watch;
  const ExtractionOptions extraction = extraction_options(result.catalog, run);
  const std::vector<Vocabularies> vocabularies = find_vocabularies(result.catalog.sources, cache, observer);
  result.features = extract(result.catalog.sources, vocabularies, extraction, cache, observer);
  result.teacher = extract_teacher_features(result.catalog, extraction, cache, observer);
  tell_extraction(result, watch.seconds(), output.has_value(), observer);
  refuse_many_skipped(result, output, run);

  const CopySets copies =
      run.needs_features() ? find_copies(result.catalog, result.features, cache, observer) : CopySets();
  if (run.exports())
    export_features(result.catalog.main(), result.features[0], copies[0], experiment.run.export_file, observer);
  if (plan) learn(*plan, copies, result, run);
  cache.flush();

  if (output) {
    write_run(*output, experiment, result, last, observer);
    result.output = output->path();
  }
  return result;
}

}  // namespace lupi
