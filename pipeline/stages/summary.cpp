#include "pipeline/stages/summary.h"

#include <set>

#include "core/json.h"
#include "core/random.h"
#include "learn/metrics.h"
#include "pipeline/console.h"

namespace lupi {
namespace {

constexpr double kFewestTestGroups = 5;

/// The headline results, and the paired comparisons between them.
class Comparison {
 public:
  Comparison(const Assembly& assembly, const Plan& plan, const Results& results, bool by_precision)
      : data_(assembly.data),
        plan_(plan),
        results_(results),
        trials_(plan.headline_trials()),
        by_precision_(by_precision) {
    for (int repeat = 0; repeat < plan.repeats; ++repeat) {
      std::set<int> testing;
      std::set<int> training;
      for (const int t : trials_) {
        const Trial& trial = plan.trials[t];
        if (trial.repeat != repeat) continue;
        for (const int item : trial.split.test) testing.insert(data_.item_labels.sets[item]);
        for (const int item : trial.split.train) training.insert(data_.item_labels.sets[item]);
        for (const int item : trial.split.unlabelled) training.insert(data_.item_labels.sets[item]);
      }
      test_groups_ += static_cast<double>(testing.size()) / plan.repeats;
      training_groups_ += static_cast<double>(training.size()) / plan.repeats;
    }
  }

  double test_groups() const { return test_groups_; }

  /// Tasks by repeats.
  Matrix table(int contender, double Result::* metric) const {
    Matrix values(std::ssize(trials_) / plan_.repeats, plan_.repeats);
    for (Index i = 0; i < values.size(); ++i) values(i) = results_[trials_[i]][contender].*metric;
    return values;
  }
  Matrix table(int contender) const {
    return table(contender, by_precision_ ? &Result::average_precision : &Result::accuracy);
  }

  std::optional<Gain> gain(int of, std::string_view over) const {
    const auto other = std::ranges::find(plan_.contenders, over, &Contender::name);
    if (other == plan_.contenders.end()) return std::nullopt;
    const auto base = static_cast<int>(other - plan_.contenders.begin());
    const Vector differences = (table(of) - table(base)).colwise().mean();
    Gain result{differences.mean()};
    if (plan_.fixed_test && !by_precision_) {
      result.interval = bootstrap(of, base);
    } else if (plan_.repeats > 1) {
      result.interval = corrected_interval(differences, test_groups_ / training_groups_);
    }
    return result;
  }

 private:
  Range bootstrap(int of, int base) const {
    std::map<int, Index> row_of;
    for (const int t : trials_) {
      for (const int item : plan_.trials[t].split.test)
        row_of.try_emplace(data_.item_labels.sets[item], std::ssize(row_of));
    }
    Matrix gains = Matrix::Zero(std::ssize(row_of), plan_.repeats);
    Matrix weights = gains;
    for (const int t : trials_) {
      const Trial& trial = plan_.trials[t];
      const Indices labels = task_labels(data_, trial, trial.split.test);
      const Indices own = row_argmax(results_[t][of].scores);
      const Indices others = row_argmax(results_[t][base].scores);
      const double weight = 1 / static_cast<double>(labels.size());
      for (std::size_t i = 0; i < labels.size(); ++i) {
        const Index row = row_of[data_.item_labels.sets[trial.split.test[i]]];
        gains(row, trial.repeat) +=
            weight * (static_cast<int>(own[i] == labels[i]) - static_cast<int>(others[i] == labels[i]));
        weights(row, trial.repeat) += weight;
      }
    }
    return bootstrap_interval(gains, weights, 0);
  }

  const Dataset& data_;
  const Plan& plan_;
  const Results& results_;
  Indices trials_;
  bool by_precision_;
  double test_groups_ = 0;
  double training_groups_ = 0;
};

void compare_by_task(Standing& standing, const Standing& svm) {
  Vector differences(standing.by_task.size());
  for (Index t = 0; t < differences.size(); ++t) {
    differences[t] = standing.by_task[t].mean - svm.by_task[t].mean;
    if (std::abs(differences[t]) < 1e-12) continue;
    ++(differences[t] > 0 ? standing.wins : standing.losses);
    const bool measured = standing.by_task[t].error + svm.by_task[t].error > 0;
    if (measured && z_test_p(standing.by_task[t], svm.by_task[t]) < 0.05)
      ++(differences[t] > 0 ? standing.significant_wins : standing.significant_losses);
  }
  standing.wilcoxon_p = wilcoxon_p(differences);
}

std::string points(double share) { return fmt::format("{:+.1f}", 100 * share + 0.0); }
std::string range_text(const std::optional<Range>& range) {
  return range ? fmt::format("{} to {}", points(range->low), points(range->high)) : "";
}

std::string likely_reason(const Findings& findings, const Assembly& assembly, const Plan& plan,
                          const TeacherCheck& teacher) {
  const Dataset& data = assembly.data;
  const double alone = findings.find("auto/main-only")->accuracy.mean;
  const Split& split = plan.trials.back().split;
  const auto spare_pairs = std::ranges::count_if(
      split.unlabelled, [&](int item) { return data.paired && !data.paired->rows_of[item].empty(); });
  const bool shares_space =
      std::ranges::any_of(data.unpaired, [](const UnpairedItems& one) { return one.items.same_space; });
  if (alone >= 0.97)
    return fmt::format("there is no room left to gain, with {:.1f}% from the main view alone", 100 * alone);
  if (findings.over_main_only->mean > 0.02 && findings.find("auto")->over_placebo->mean > 0.02)
    return "there are too few labels or repeats to tell a gain of this size from chance";
  if (teacher.held_out_accuracy < alone - 0.1 && !shares_space) {
    return fmt::format(
        "the teacher is weak, with about {:.0f}% from the privileged view against {:.0f}% from the main one",
        100 * teacher.held_out_accuracy, 100 * alone);
  }
  if (data.paired && spare_pairs < std::ssize(split.train))
    return "there are few or no unlabelled pairs, which is where twins pay";
  if (!data.paired && !shares_space)
    return "the privileged data has neither pairs nor the main view's features, so it can pass on little";
  return "the privileged data adds little to what these labels already teach";
}

void give_verdict(Findings& findings, const Comparison& comparison, const Assembly& assembly, const Plan& plan,
                  const TeacherCheck& teacher) {
  const Dataset& data = assembly.data;
  const Standing* const chosen = findings.find("auto");
  if (!data.paired && !data.attributes && data.unpaired.empty()) {
    findings.sentence = "No evidence: no privileged data was given.";
    return;
  }
  if (chosen == nullptr || !chosen->over_placebo) {
    findings.sentence = "No evidence: a verdict needs the method auto and its controls, which were not run.";
    return;
  }
  const Gain alone = (findings.over_main_only =
                          comparison.gain(static_cast<int>(chosen - findings.standings.data()), "auto/main-only"))
                         .value();
  const Gain& placebo = *chosen->over_placebo;
  const std::string figures =
      fmt::format("{} points over learning without it{} and {} over a placebo{}", points(alone.mean),
                  alone.interval ? " (95% interval " + range_text(alone.interval) + ")" : "", points(placebo.mean),
                  placebo.interval ? " (" + range_text(placebo.interval) + ")" : "");
  if (comparison.test_groups() < kFewestTestGroups - 1e-9) {
    findings.sentence = fmt::format(
        "No evidence that the privileged data helps: it gives {}, but a split tests on only {:.0f} groups, and it "
        "takes five to tell.",
        figures, std::floor(comparison.test_groups() + 1e-9));
  } else if (alone.above_zero() && placebo.above_zero()) {
    findings.verdict = "helps";
    findings.sentence = fmt::format("The privileged data helps: it gives {}.", figures);
  } else if (alone.below_zero()) {
    findings.verdict = "hurts";
    findings.sentence = fmt::format(
        "The privileged data hurts: it gives {}, probably because it does not match the main items or their "
        "classes.",
        figures);
  } else {
    findings.sentence = fmt::format(
        "No evidence that the privileged data helps: it gives {}; probably {}.", figures,
        alone.interval ? likely_reason(findings, assembly, plan, teacher) : "one split is too few to tell");
  }
}

Json gain_json(const std::optional<Gain>& gain) {
  if (!gain) return {{"gain", nullptr}, {"interval", nullptr}};
  return {{"gain", gain->mean},
          {"interval", gain->interval ? Json{gain->interval->low, gain->interval->high} : Json()}};
}

}  // namespace

const Standing* Findings::find(std::string_view name) const {
  const auto found = std::ranges::find(standings, name, &Standing::name);
  return found != standings.end() ? &*found : nullptr;
}

Vector deviations_of(const Matrix& scores, const Indices& labels) {
  return Vector::NullaryExpr(scores.rows(), [&](Index i) {
    RowVector others = scores.row(i);
    others[labels[i]] = -HUGE_VAL;
    return 1 - (scores(i, labels[i]) - others.maxCoeff()) / 2;
  });
}

TeacherCheck check_teacher(const Dataset& data, const Plan& plan) {
  if (plan.trials.empty() || (!data.paired && data.unpaired.empty())) return {};
  const Trial& trial = plan.trials[plan.headline_trials()[0]];
  const TrainingSet set =
      training_set(data, trial.split, trial.task, {.privileged_per_class = 200, .with_unlabelled = false});
  const PreparedSet context(set);
  const Unpaired source =
      data.paired ? context.twin_collection(all_indices(std::ssize(context.labels()))) : set.unpaired[0];
  if (class_counts(source.labels, set.classes).minCoeff() < 2) return {};

  const TrainOptions fixed{{{"C", {"1"}}}, 1};
  const auto fit = [&](const Indices& rows) {
    return train("svm", {source.view.rows(rows), take(source.labels, rows), {}, set.classes}, fixed).model;
  };
  const Indices rows = Random(0).sample(all_indices(std::ssize(source.labels)), SIZE_MAX);
  Matrix held_out(source.labels.size(), set.classes);
  for (const Indices& fold : make_folds(source.labels, {}, 5, 0)) {
    const Indices others =
        indices_where(held_out.rows(), [&](int i) { return !std::ranges::binary_search(fold, i); });
    held_out(fold, Eigen::placeholders::all) = fit(others).scores(take(source.view.x, fold));
  }
  return {balanced_accuracy(held_out, source.labels), deviations_of(fit(rows).scores(source.view.x), source.labels),
          deviations_of(held_out, source.labels)};
}

Findings summarise(const Assembly& assembly, const Plan& plan, const Results& results, const TeacherCheck& teacher,
                   const Experiment& experiment) {
  Findings findings{experiment.options.text("metric"), {}, {}};
  if (plan.trials.empty()) {
    findings.sentence = plan.repeats == 0
                            ? "No evidence: nothing was evaluated, so lupi cannot tell how good the model is."
                            : "No evidence: there are too few labels to test on, so lupi cannot tell how good the "
                              "model is, or whether privileged data helps.";
    return findings;
  }
  const Comparison comparison(assembly, plan, results, findings.metric != "accuracy");
  for (const int t : plan.headline_trials()) {
    if (plan.trials[t].repeat == 0) findings.tasks.push_back(plan.trials[t].name);
  }
  for (int c = 0; c < std::ssize(plan.contenders); ++c) {
    const Contender& contender = plan.contenders[c];
    Standing& standing = findings.standings.emplace_back(
        contender.name, spread_of(comparison.table(c, &Result::accuracy).colwise().mean()),
        spread_of(comparison.table(c, &Result::average_precision).colwise().mean()), comparison.gain(c, "svm"),
        comparison.gain(c, contender.name + "/placebo"));
    const Matrix table = comparison.table(c);
    for (const auto& task : table.rowwise()) standing.by_task.push_back(spread_of(task));
    for (const auto& trial : results) standing.unconverged += trial[c].converged ? 0 : 1;
    if (contender.kind == Contender::Kind::real || contender.kind == Contender::Kind::external)
      findings.ranked.push_back(c);
  }
  for (Standing& standing : findings.standings) {
    if (const Standing* const svm = findings.find("svm")) compare_by_task(standing, *svm);
  }
  if (findings.tasks.size() > 1 && findings.ranked.size() > 1) {
    findings.friedman = friedman_test(Matrix::NullaryExpr(
        std::ssize(findings.tasks), std::ssize(findings.ranked),
        [&](Index t, Index c) { return findings.standings[findings.ranked[c]].by_task[t].mean; }));
  }
  give_verdict(findings, comparison, assembly, plan, teacher);
  return findings;
}

std::vector<Strings> standings_table(const Findings& findings) {
  const bool has_svm = findings.find("svm") != nullptr && findings.standings.size() > 1;
  const bool by_task = has_svm && findings.tasks.size() > 1;
  std::vector<Strings> rows{{"method", "accuracy", "sd", "se", "AP"}};
  if (has_svm) rows[0].insert(rows[0].end(), {findings.metric == "accuracy" ? "gain" : "AP gain", "95% interval"});
  if (by_task) rows[0].insert(rows[0].end(), {"wins-losses", "by z-test", "Wilcoxon p"});
  const auto percent = [](double share) { return fmt::format("{:.1f}", 100 * share); };
  for (const Standing& one : findings.standings) {
    Strings& row = rows.emplace_back(Strings{one.name, percent(one.accuracy.mean), percent(one.accuracy.deviation),
                                             percent(one.accuracy.error), percent(one.average_precision.mean)});
    if (one.gain && one.name != "svm")
      row.insert(row.end(), {points(one.gain->mean), range_text(one.gain->interval)});
    if (by_task && one.name != "svm") {
      row.insert(row.end(), {fmt::format("{}-{}", one.wins, one.losses),
                             fmt::format("{}-{}", one.significant_wins, one.significant_losses),
                             fmt::format("{:.2g}", one.wilcoxon_p)});
    }
    row.resize(rows[0].size());
  }
  return rows;
}

std::vector<Strings> task_table(const Findings& findings) {
  std::vector<Strings> rows{{"task"}};
  for (const std::string& task : findings.tasks) rows.push_back({task});
  for (const int c : findings.ranked) {
    const Standing& standing = findings.standings[c];
    rows[0].push_back(standing.name);
    for (std::size_t t = 0; t < findings.tasks.size(); ++t) {
      rows[t + 1].push_back(
          fmt::format("{:.1f} ± {:.1f}", 100 * standing.by_task[t].mean, 100 * standing.by_task[t].error));
    }
  }
  return rows;
}

Json findings_json(const Findings& findings) {
  Json json{{"verdict", findings.verdict},
            {"explanation", findings.sentence},
            {"metric", findings.metric},
            {"methods", Json::object()}};
  for (const Standing& one : findings.standings) {
    Json& entry = json["methods"][one.name] = gain_json(one.gain);
    entry.update({{"accuracy", one.accuracy.mean},
                  {"standard_deviation", one.accuracy.deviation},
                  {"standard_error", one.accuracy.error},
                  {"average_precision", one.average_precision.mean},
                  {"unconverged", one.unconverged}});
    if (one.over_placebo) entry["over_placebo"] = gain_json(one.over_placebo);
    if (one.name == "auto" && findings.over_main_only) entry["over_main_only"] = gain_json(findings.over_main_only);
    if (!one.gain || findings.tasks.size() < 2) continue;
    entry.update({{"wins", one.wins},
                  {"losses", one.losses},
                  {"significant_wins", one.significant_wins},
                  {"significant_losses", one.significant_losses},
                  {"wilcoxon_p", one.wilcoxon_p}});
  }
  if (const auto& test = findings.friedman) {
    json["friedman"] = {
        {"statistic", test->statistic}, {"p", test->p}, {"critical_difference", test->critical_difference}};
    for (Index i = 0; i < test->mean_ranks.size(); ++i)
      json["methods"][findings.standings[findings.ranked[i]].name]["mean_rank"] = test->mean_ranks[i];
  }
  return json;
}

}  // namespace lupi
