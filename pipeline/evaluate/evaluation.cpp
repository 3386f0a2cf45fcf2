#include "pipeline/evaluate/evaluation.h"

#include "core/json.h"
#include "core/parallel.h"
#include "learn/metrics.h"
#include "learn/set_trainer.h"
#include "pipeline/evaluate/given_files.h"
#include "pipeline/evaluate/time_budget.h"
#include "pipeline/evaluate/training_keys.h"
#include "pipeline/phrases.h"
#include "pipeline/stopwatch.h"

namespace lupi {
namespace {

Json matrix_json(const Matrix& matrix) {
  const std::string_view bytes = bytes_of(matrix.data(), matrix.size());
  return {matrix.rows(), matrix.cols(), Json::binary({bytes.begin(), bytes.end()})};
}

Matrix json_matrix(const Json& json) {
  Matrix matrix(json[0].get<Index>(), json[1].get<Index>());
  std::ranges::copy(json[2].get_binary(), reinterpret_cast<std::uint8_t*>(matrix.data()));
  return matrix;
}

std::string encode_result(const Result& result) {
  std::string bytes;
  Json::to_cbor({matrix_json(result.scores), matrix_json(result.training_scores), result.settings, result.seconds,
                 result.validation, result.converged},
                bytes);
  return bytes;
}

Result decode_result(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  return {.scores = json_matrix(json[0]),
          .training_scores = json_matrix(json[1]),
          .settings = json[2],
          .seconds = json[3],
          .validation = json[4],
          .converged = json[5]};
}

const Dataset& dataset_of(const Variant& variant, const LearningData& data) {
  if (variant.kind == Variant::Kind::without_source) return data.without_source[variant.source];
  return variant.kind == Variant::Kind::teacher_alone ? *data.teacher_alone : data.dataset;
}

/// Without labels, only class texts can teach, and there is nothing for a control to learn from.
bool can_run(const Variant& variant, const Trial& trial, const LearningData& data) {
  if (variant.method == nullptr) return false;
  if (!trial.split.train.empty()) return true;
  const bool is_control = variant.kind != Variant::Kind::real && variant.kind != Variant::Kind::teacher_alone;
  return !is_control && variant.method->needs.reads_class_texts && dataset_of(variant, data).class_texts;
}

/// The training sets of one trial, built when first needed, so that its methods share their coordinates.
class TrialSets {
 public:
  TrialSets(const LearningData& data, const Trial& trial, const DrawOptions& options)
      : data_(data), trial_(trial), options_(options) {}

  SetTrainer& trainer_for(const Variant& variant) {
    const Key key{variant.kind, variant.source};
    if (!sets_.contains(key)) {
      sets_[key] = training_set_for(variant);
      trainers_.try_emplace(key, sets_[key]);
    }
    return trainers_.at(key);
  }

 private:
  using Key = std::pair<Variant::Kind, std::size_t>;

  TrainingSet training_set_for(const Variant& variant) const {
    TrainingSet set = training_set(dataset_of(variant, data_), trial_.split, trial_.task, options_);
    if (variant.kind == Variant::Kind::placebo) return placebo_of(std::move(set), options_.seed);
    if (variant.kind == Variant::Kind::main_only)
      return {.main = std::move(set.main), .labels = set.labels, .groups = set.groups, .classes = set.classes};
    return set;
  }

  const LearningData& data_;
  const Trial& trial_;
  DrawOptions options_;
  std::map<Key, TrainingSet> sets_;
  std::map<Key, SetTrainer> trainers_;
};

Result train_and_test(const Dataset& data, const Trial& trial, const Method& method, SetTrainer& trainer,
                      const TrainOptions& options) {
  const Stopwatch watch;
  const Fit fit = trainer.train(method, options);
  const double seconds = watch.seconds();

  const ItemFeatures* const twins = data.twins() ? &*data.twins() : nullptr;
  return {.scores = score_items(fit.model, data.main, trial.split.test, twins),
          .training_scores = trial.repeat == 0 && !trial.split.train.empty()
                                 ? score_items(fit.model, data.main, trial.split.train, twins)
                                 : Matrix(),
          .settings = fit.settings,
          .seconds = seconds,
          .validation = fit.validation,
          .converged = fit.converged};
}

void measure(Result& result, const Indices& labels, bool binary) {
  if (result.scores.size() == 0) return;
  result.accuracy = accuracy(result.scores, labels);
  result.average_precision = binary ? average_precision(result.scores.col(1) - result.scores.col(0), labels, 1)
                                    : mean_average_precision(result.scores, labels);
}

/// Fills in an evaluation's results: from given files, from the cache, and by training.
class TrialRunner {
 public:
  TrialRunner(Evaluation& evaluation, const LearningData& data, const ExperimentConfig& config, Cache& cache)
      : data_(data),
        config_(config),
        variants_(evaluation.variants),
        trials_(evaluation.trials.all),
        results_(evaluation.results),
        store_(cache.store("results v1")) {
    results_.assign(trials_.size(), std::vector<Result>(variants_.size()));
    read_given_scores();
    compute_keys();
  }

  /// Returns how many results the cache has.
  std::size_t read_cache() {
    std::size_t found = 0;
    store_.read(keys_, [&](std::size_t i, std::string_view bytes) {
      results_[i / variants_.size()][i % variants_.size()] = decode_result(bytes);
      ++found;
    });
    return found;
  }

  /// The trial of each result in this slice that is still to be computed.
  std::vector<std::uint64_t> missing(const WorkSlice& slice) const {
    std::vector<std::uint64_t> pieces;
    for (std::size_t t = 0; t < trials_.size(); ++t) {
      if (slice.includes(t)) pieces.insert(pieces.end(), missing_variants(t).size(), t);
    }
    return pieces;
  }

  void run(const WorkSlice& slice, Observer& observer) {
    const auto progress = observer.begin("evaluate", missing(slice).size());
    parallel_for(trials_.size(), [&](std::size_t t) {
      if (slice.includes(t)) run_trial(t, *progress);
    });
    store_.flush();
  }

 private:
  void read_given_scores() {
    for (std::size_t v = 0; v < variants_.size(); ++v) {
      if (variants_[v].kind != Variant::Kind::external) continue;
      std::vector<Matrix> given = read_scores(variants_[v].scores, trials_, data_.main);
      for (std::size_t t = 0; t < trials_.size(); ++t) results_[t][v].scores = std::move(given[t]);
    }
  }

  void compute_keys() {
    const DataDigests digests(data_.dataset);
    for (const Trial& trial : trials_) {
      Hasher split;
      split.add(trial.task.positive).add(trial.task.negative);
      split.add(trial.split.train).add(trial.split.unlabelled).add(trial.split.test);
      for (const Variant& variant : variants_) {
        keys_.push_back(
            variant.method == nullptr
                ? Digest()
                : Hasher().add(training_key(digests, variant, config_, trial.repeat)).add(split.digest()).digest());
      }
    }
  }

  Indices missing_variants(std::size_t t) const {
    return indices_where(std::ssize(variants_), [&](int v) {
      return results_[t][v].scores.size() == 0 && can_run(variants_[v], trials_[t], data_);
    });
  }

  DrawOptions draw_options(const Trial& trial) const {
    // A placebo shuffles the unlabelled items' twins too, so that it is the same whichever methods run beside it.
    const auto reads_unlabelled = [](const Variant& variant) {
      return variant.kind == Variant::Kind::placebo ||
             (variant.method != nullptr && variant.method->needs.uses_unlabelled);
    };
    const Digest seed =
        Hasher().add(config_.seed).add(trial.repeat).add(trial.task.positive).add(trial.task.negative).digest();
    return {.privileged_per_class = config_.methods.privileged_per_class.value_or(0),
            .with_unlabelled = std::ranges::any_of(variants_, reads_unlabelled),
            .seed = seed.low};
  }

  void run_trial(std::size_t t, Progress& progress) {
    const Trial& trial = trials_[t];
    TrialSets sets(data_, trial, draw_options(trial));
    for (const int v : missing_variants(t)) {
      const Variant& variant = variants_[v];
      results_[t][v] = train_and_test(dataset_of(variant, data_), trial, *variant.method, sets.trainer_for(variant),
                                      train_options(config_, *variant.method, trial.repeat));
      store_.put(keys_[t * variants_.size() + v], encode_result(results_[t][v]));
      progress.advance(1);
    }

    const Indices labels = task_labels(data_.dataset, trial, trial.split.test);
    for (Result& result : results_[t]) measure(result, labels, trial.task.binary());
  }

  const LearningData& data_;
  const ExperimentConfig& config_;
  const Variants& variants_;
  const std::vector<Trial>& trials_;
  std::vector<std::vector<Result>>& results_;
  Store& store_;
  std::vector<Digest> keys_;  ///< By trial, then variant.
};

/// Given splits may have no labels, which the plan could not know.
Variants runnable_variants(Variants variants, const Trials& trials, const LearningData& data) {
  for (const int t : trials.headline()) {
    std::erase_if(variants,
                  [&](const Variant& one) { return one.method != nullptr && !can_run(one, trials.all[t], data); });
  }
  if (variants.empty())
    fail<UsageError>("a split has no labelled item to train on, and no network reads the class names");
  return variants;
}

/// An evaluation without its results.
Evaluation schedule(const LearningData& data, const Plan& plan) {
  // Files that could not be decoded may have taken away what a method needs.
  const AvailableData available = available_in(data.dataset);
  for (const Method* const method : plan.config.methods.named) require_suitable(*method, available);
  check_memory(data.dataset.main.view.x.rows(), available.main_width);

  Evaluation evaluation;
  evaluation.trials = make_trials(data.main, plan.config.trials, plan.config.seed);
  const AffordableVariants affordable = affordable_variants(plan, data.dataset, evaluation.trials.all);
  evaluation.variants = runnable_variants(affordable.variants, evaluation.trials, data);

  int most_tied = 0;
  for (const Trial& trial : evaluation.trials.all)
    most_tied = std::max(most_tied, count_tied_to_test(data.dataset, trial.split));
  Strings tied;
  if (most_tied > 0) {
    tied.push_back(fmt::format("up to {} tied to a split's test items, and kept out of its training",
                               counted(most_tied, "unpaired item")));
  }
  for (const Strings& notes : {data.notes, evaluation.trials.notes, tied, affordable.notes, plan.notes})
    evaluation.notes.insert(evaluation.notes.end(), notes.begin(), notes.end());
  return evaluation;
}

}  // namespace

Evaluation evaluate(const LearningData& data, const Plan& plan, const Workers& workers, Cache& cache,
                    Observer& observer) {
  Evaluation evaluation = schedule(data, plan);
  for (const std::string& note : evaluation.notes) observer.say("evaluate: {}", note);

  TrialRunner runner(evaluation, data, plan.config, cache);
  const std::size_t reused = runner.read_cache();
  const std::vector<std::uint64_t> missing = runner.missing(workers.slice);
  const Stopwatch watch;
  if (workers.delegate && !missing.empty()) {
    workers.delegate(missing);
    runner.read_cache();
  }
  runner.run(workers.slice, observer);

  observer.say("evaluate: {} trained in {}, {} reused", counted(missing.size(), "model"),
               duration_text(watch.seconds()), reused);
  return evaluation;
}

}  // namespace lupi
