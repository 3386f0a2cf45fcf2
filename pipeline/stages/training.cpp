#include "pipeline/stages/training.h"

#include <unordered_set>

#include "learn/metrics.h"
#include "pipeline/console.h"

namespace lupi {
namespace {

Split every_label(const Assembly& assembly) {
  const ItemLabels& item_labels = assembly.data.item_labels;
  Split split{{}, {}, indices_where(std::ssize(assembly.items), [&](int i) { return assembly.items[i]->test; })};
  const Indices sets = take(item_labels.sets, split.test);
  const std::unordered_set<int> held_out(sets.begin(), sets.end());
  for (int i = 0; i < std::ssize(assembly.items); ++i) {
    if (!held_out.contains(item_labels.sets[i]))
      (item_labels.labels[i] == kUnlabelled ? split.unlabelled : split.train).push_back(i);
  }
  const Vector counts =
      class_counts(take(item_labels.labels, split.train), static_cast<int>(item_labels.classes.size()));
  if (Index empty = 0; counts.minCoeff(&empty) == 0)
    fail("class '{}' has no usable item to train on; leave it out with --classes", item_labels.classes[empty]);
  return split;
}

/// One contender if the evaluation's cross-validation can choose; else all that could be saved.
std::vector<Contender> candidates(const Plan& plan, const Results& results) {
  Indices savable = indices_where(std::ssize(plan.contenders), [&](int c) {
    return plan.contenders[c].kind == Contender::Kind::real && !plan.contenders[c].method->needs.twins_at_test;
  });
  if (savable.empty()) return {{"svm", Contender::Kind::real, &find_named(methods(), "svm", "method")}};
  const auto validation = [&](int c) {
    double total = plan.contenders[c].name == "auto" ? HUGE_VAL : 0;
    for (const auto& trial : results) total += std::isnan(trial[c].validation) ? 0 : trial[c].validation;
    return total;
  };
  const int best = std::ranges::max(savable, {}, validation);
  return take(plan.contenders, validation(best) > 0 ? Indices{best} : savable);
}

}  // namespace

Classifier train_final_model(const Assembly& assembly, const Plan& plan, const Results& results,
                             const Experiment& experiment, Cache& cache) {
  const Split split = every_label(assembly);
  const std::vector<Contender> contenders = candidates(plan, results);
  const DataDigests digests(assembly.data);
  Hasher key;
  key.add(split.train).add(split.unlabelled);
  for (const Contender& contender : contenders)
    key.add(training_key(digests, contender, train_options(experiment, *contender.method, -1), experiment));

  Store& store = cache.store("models v1");
  Classifier saved;
  if (const auto bytes = store.get(key.digest())) saved = read_classifier(MemoryFile(*bytes).path());
  saved.classes = assembly.data.item_labels.classes;
  if (!saved.method.empty()) {
    say("train: {} reused", saved.method);
    return saved;
  }

  const Stopwatch watch;
  const TrainingSet set = training_set(assembly.data, split, {},
                                       {experiment.options.integer("privileged-per-class"), true,
                                        train_options(experiment, *contenders[0].method, -1).seed});
  PreparedSet context(set);
  double best = -1;
  for (const Contender& contender : contenders) {
    Fit fit = contender.method->train(context, train_options(experiment, *contender.method, -1));
    if (!saved.method.empty() && !(fit.validation > best)) continue;
    best = fit.validation;
    std::tie(saved.model, saved.method, saved.settings) =
        std::tuple(std::move(fit.model), contender.name, fit.settings);
  }
  store.put(key.digest(), encode_classifier(saved));
  say("train: {} trained on {} in {}", saved.method, counted(split.train.size(), "label"),
      duration_text(watch.seconds()));
  return saved;
}

}  // namespace lupi
