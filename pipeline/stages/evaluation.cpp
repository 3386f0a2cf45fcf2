#include "pipeline/stages/evaluation.h"

#include "core/csv.h"
#include "core/json.h"
#include "core/parallel.h"
#include "learn/metrics.h"
#include "pipeline/console.h"
#include "pipeline/stages/given_files.h"

namespace lupi {
namespace {

using Kind = Contender::Kind;

void add_view(Hasher& hasher, const ItemFeatures& items) {
  hasher.add(bytes_of(items.view.x.data(), items.view.x.size())).add(items.rows_of).add(items.same_space);
  for (const Block& block : items.view.layout) hasher.add(block.kind).add(block.width);
}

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
  return {json_matrix(json[0]), json_matrix(json[1]), json[2], json[3], json[4], json[5]};
}

bool reads_privileged(const Contender& contender) {
  return contender.kind != Kind::main_only && contender.method->needs.privileged != PrivilegedUse::none;
}

/// The training sets of one trial, built when first needed, so that its methods share their coordinates.
class TrialSets {
 public:
  TrialSets(const Dataset& data, const Trial& trial, const Experiment& experiment, bool with_unlabelled)
      : data_(data),
        trial_(trial),
        options_{experiment.options.integer("privileged-per-class"), with_unlabelled,
                 Hasher()
                     .add(experiment.options.integer("seed"))
                     .add(trial.repeat)
                     .add(trial.task.positive)
                     .add(trial.task.negative)
                     .digest()
                     .low} {}

  PreparedSet& context_for(const Contender& contender) {
    const Kind kind = contender.kind;
    if (!sets_.contains(kind)) {
      TrainingSet set = training_set(data_, trial_.split, trial_.task, options_);
      if (kind == Kind::placebo) set = placebo_of(std::move(set), options_.seed);
      if (kind == Kind::main_only) set = {std::move(set.main), set.labels, set.groups, set.classes};
      contexts_.try_emplace(kind, sets_[kind] = std::move(set));
    }
    return contexts_.at(kind);
  }

 private:
  const Dataset& data_;
  const Trial& trial_;
  DrawOptions options_;
  std::map<Kind, TrainingSet> sets_;
  std::map<Kind, PreparedSet> contexts_;
};

Result run_contender(const Dataset& data, const Trial& trial, const Contender& contender, PreparedSet& context,
                     const TrainOptions& options) {
  const Stopwatch watch;
  const Fit fit = contender.method->train(context, options);
  const double seconds = watch.seconds();
  const ItemFeatures* const twins = data.paired ? &*data.paired : nullptr;
  return {score_items(fit.model, data.main, trial.split.test, twins),
          trial.repeat == 0 ? score_items(fit.model, data.main, trial.split.train, twins) : Matrix(),
          fit.settings,
          seconds,
          fit.validation,
          fit.converged};
}

void measure(Result& result, const Indices& labels, bool binary) {
  if (result.scores.size() == 0) return;
  result.accuracy = accuracy(result.scores, labels);
  result.average_precision = binary ? average_precision(result.scores.col(1) - result.scores.col(0), labels, 1)
                                    : mean_average_precision(result.scores, labels);
}

}  // namespace

Indices task_labels(const Dataset& data, const Trial& trial, const Indices& items) {
  Indices labels = take(data.item_labels.labels, items);
  for (int& label : labels) label = trial.task.relabel(label);
  return labels;
}

DataDigests::DataDigests(const Dataset& data) {
  // Sets are numbered by their first member, since their own numbers depend on the other sources.
  std::unordered_map<int, int> firsts;
  const auto renumbered = [&](Indices sets) {
    for (int& set : sets) set = firsts.try_emplace(set, static_cast<int>(firsts.size())).first->second;
    return sets;
  };
  Hasher hasher;
  add_view(hasher.add(learner_version()).add(data.item_labels.labels).add(renumbered(data.item_labels.sets)),
           data.main);
  main = hasher.digest();
  if (data.paired) add_view(hasher.add("paired"), *data.paired);
  for (const UnpairedItems& collection : data.unpaired)
    add_view(hasher.add(collection.labels).add(renumbered(collection.sets)), collection.items);
  if (const auto& attributes = data.attributes) {
    hasher.add(bytes_of(attributes->values.data(), attributes->values.size()))
        .add(attributes->labels)
        .add(attributes->predicted);
  }
  privileged = hasher.add(data.pair_within_class).digest();
}

TrainOptions train_options(const Experiment& experiment, const Method& method, int repeat) {
  const Options& options = experiment.options;
  return {experiment.grid_of(method), options.integer("folds"), options.integer("fold-repeats"),
          training_seed(options.integer("seed"), repeat)};
}

Digest training_key(const DataDigests& data, const Contender& contender, const TrainOptions& options,
                    const Experiment& experiment) {
  Hasher hasher;
  hasher.add(reads_privileged(contender) ? data.privileged : data.main)
      .add(contender.name)
      .add(options.folds)
      .add(options.fold_repeats)
      .add(options.seed);
  for (const auto& [key, values] : options.grid) hasher.add(key).add(values);
  return hasher.add(experiment.options.integer("privileged-per-class")).digest();
}

Results evaluate(const Assembly& assembly, const Plan& plan, const Experiment& experiment, Cache& cache,
                 const Share& share) {
  const Dataset& data = assembly.data;
  const std::size_t width = plan.contenders.size();
  Results results(plan.trials.size(), std::vector<Result>(width));
  const DataDigests digests(data);
  std::vector<Digest> keys(plan.trials.size() * width);
  std::vector<Digest> trial_keys;
  trial_keys.reserve(plan.trials.size());
  for (const auto& [task, name, size, repeat, split, number] : plan.trials) {
    trial_keys.push_back(Hasher()
                             .add(task.positive)
                             .add(task.negative)
                             .add(split.train)
                             .add(split.unlabelled)
                             .add(split.test)
                             .digest());
  }
  for (std::size_t c = 0; c < width; ++c) {
    const Contender& contender = plan.contenders[c];
    std::vector<Matrix> given = contender.kind == Kind::external
                                    ? read_scores(contender.scores, plan.trials, assembly)
                                    : std::vector<Matrix>();
    for (std::size_t t = 0; t < plan.trials.size(); ++t) {
      if (contender.kind == Kind::external) {
        results[t][c].scores = std::move(given[t]);
      } else {
        const Digest training = training_key(
            digests, contender, train_options(experiment, *contender.method, plan.trials[t].repeat), experiment);
        keys[t * width + c] = Hasher().add(training).add(trial_keys[t]).digest();
      }
    }
  }
  Store& store = cache.store("results v1");
  std::vector<Indices> missing(plan.trials.size());
  // Takes what the cache has, and returns the trial of each result that is still to be computed.
  const auto look_up = [&] {
    store.read(
        keys, [&](std::size_t i, std::string_view bytes) { results[i / width][i % width] = decode_result(bytes); });
    std::vector<std::uint64_t> pieces;
    for (std::size_t t = share.index; t < missing.size(); t += share.count) {
      missing[t] =
          indices_where(std::ssize(plan.contenders), [&](int c) { return results[t][c].scores.size() == 0; });
      pieces.resize(pieces.size() + missing[t].size(), t);
    }
    return pieces;
  };
  const std::vector<std::uint64_t> pieces = look_up();
  std::size_t reused = 0;
  for (std::size_t i = 0; i < keys.size(); ++i)
    reused += keys[i] != Digest() && results[i / width][i % width].scores.size() > 0 ? 1 : 0;

  const Stopwatch watch;
  const bool delegated = share.delegate && !pieces.empty();
  if (delegated) share.delegate(pieces);
  {
    Progress progress("evaluate", delegated ? look_up().size() : pieces.size());
    parallel_for(plan.trials.size(), [&](std::size_t t) {
      const Trial& trial = plan.trials[t];
      TrialSets sets(data, trial, experiment, std::ranges::any_of(plan.contenders, [](const Contender& one) {
                       return one.method != nullptr &&
                              (one.method->needs.uses_unlabelled || one.kind == Kind::placebo);
                     }));
      for (const int c : missing[t]) {
        const Contender& contender = plan.contenders[c];
        results[t][c] = run_contender(data, trial, contender, sets.context_for(contender),
                                      train_options(experiment, *contender.method, trial.repeat));
        store.put(keys[t * width + c], encode_result(results[t][c]));
        progress.advance();
      }
      for (Result& result : results[t])
        measure(result, task_labels(data, trial, trial.split.test), trial.task.binary());
    });
  }
  store.flush();
  say("evaluate: {} trained in {}, {} reused", counted(pieces.size(), "model"), duration_text(watch.seconds()),
      reused);
  return results;
}

std::string results_csv(const Plan& plan, const Results& results) {
  std::string text =
      "task,repeat,method,accuracy,average_precision,train_items,test_items,converged,settings,seconds\n";
  for (std::size_t t = 0; t < results.size(); ++t) {
    const Trial& trial = plan.trials[t];
    for (std::size_t c = 0; c < plan.contenders.size(); ++c) {
      const Result& result = results[t][c];
      text +=
          csv_line({trial.name, std::to_string(trial.number), plan.contenders[c].name,
                    fmt::format("{:.6f}", result.accuracy), fmt::format("{:.6f}", result.average_precision),
                    std::to_string(trial.split.train.size()), std::to_string(trial.split.test.size()),
                    result.converged ? "true" : "false", result.settings, fmt::format("{:.4f}", result.seconds)});
    }
  }
  return text;
}

}  // namespace lupi
