#include "pipeline/evaluate/final_model.h"

#include "learn/set_trainer.h"
#include "pipeline/evaluate/training_keys.h"
#include "pipeline/phrases.h"
#include "pipeline/stopwatch.h"

namespace lupi {
namespace {

/// One variant if the evaluation can choose; else all that could be saved.
Variants candidates_to_save(const Evaluation& evaluation) {
  const Variants& variants = evaluation.variants;
  if (const auto recommended = find_variant(variants, MethodRole::recommended)) return {variants[*recommended]};

  const Indices savable = indices_where(std::ssize(variants), [&](int v) {
    return variants[v].kind == Variant::Kind::real && !variants[v].method->needs.twins_at_test;
  });
  const Method& baseline = method_with(MethodRole::baseline);
  if (savable.empty()) return {{.name = baseline.name, .method = &baseline}};

  const auto total_validation = [&](int v) {
    double total = 0;
    for (const std::vector<Result>& trial : evaluation.results)
      total += std::isnan(trial[v].validation) ? 0 : trial[v].validation;
    return total;
  };
  const int best = std::ranges::max(savable, {}, total_validation);
  return take(variants, total_validation(best) > 0 ? Indices{best} : savable);
}

Classifier train_best(const Variants& candidates, const Dataset& data, const Split& split,
                      const ExperimentConfig& config) {
  const DrawOptions drawing{.privileged_per_class = config.methods.privileged_per_class.value_or(0),
                            .seed = training_seed(config.seed, kFinalRepeat)};
  const TrainingSet set = training_set(data, split, {}, drawing);
  SetTrainer trainer(set);

  Classifier best;
  best.classes = data.item_labels.classes;
  double best_validation = 0;
  for (const Variant& variant : candidates) {
    Fit fit = trainer.train(*variant.method, train_options(config, *variant.method, kFinalRepeat));
    const bool better = best.method.empty() || fit.validation > best_validation;
    if (!better) continue;
    best_validation = fit.validation;
    best.model = std::move(fit.model);
    best.method = variant.name;
    best.settings = fit.settings;
  }
  return best;
}

}  // namespace

Classifier train_final_model(const LearningData& data, const Evaluation& evaluation, const ExperimentConfig& config,
                             Cache& cache, Observer& observer) {
  const Split split = final_split(data.main, config.trials);
  const Variants candidates = candidates_to_save(evaluation);
  const DataDigests digests(data.dataset);
  Hasher key;
  key.add(split.train).add(split.unlabelled);
  for (const Variant& variant : candidates) key.add(training_key(digests, variant, config, kFinalRepeat));

  Store& store = cache.store("models v1");
  if (const auto bytes = store.get(key.digest())) {
    Classifier cached = read_classifier(MemoryFile(*bytes).path());
    cached.classes = data.main.labels.classes;
    observer.say("train: {} reused", cached.method);
    return cached;
  }

  const Stopwatch watch;
  Classifier trained = train_best(candidates, data.dataset, split, config);
  store.put(key.digest(), encode_classifier(trained));
  observer.say("train: {} trained on {} in {}", trained.method, counted(split.train.size(), "label"),
               duration_text(watch.seconds()));
  return trained;
}

}  // namespace lupi
