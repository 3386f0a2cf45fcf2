#include "pipeline/report/result_tables.h"

#include "core/csv.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

Json gain_json(const std::optional<Gain>& gain) {
  if (!gain) return {{"gain", nullptr}, {"interval", nullptr}};
  return {{"gain", gain->mean},
          {"interval", gain->interval ? Json{gain->interval->low, gain->interval->high} : Json()}};
}

Json variant_json(const VariantSummary& variant, bool several_tasks) {
  Json json = gain_json(variant.over_baseline);
  json.update({{"accuracy", variant.accuracy.mean},
               {"standard_deviation", variant.accuracy.deviation},
               {"standard_error", variant.accuracy.error},
               {"average_precision", variant.average_precision.mean},
               {"unconverged", variant.unconverged}});
  if (variant.over_placebo) json["over_placebo"] = gain_json(variant.over_placebo);
  if (variant.over_main_only) json["over_main_only"] = gain_json(variant.over_main_only);
  if (variant.source_adds) json["source_adds"] = gain_json(variant.source_adds);
  if (!variant.over_baseline || !several_tasks) return json;

  const TaskRecord& record = variant.against_baseline;
  json.update({{"wins", record.wins},
               {"losses", record.losses},
               {"significant_wins", record.significant_wins},
               {"significant_losses", record.significant_losses},
               {"wilcoxon_p", record.wilcoxon_p}});
  return json;
}

}  // namespace

std::vector<Strings> variant_table(const Findings& findings) {
  const bool with_gains = findings.baseline && findings.variants.size() > 1;
  const bool with_records = with_gains && findings.tasks.size() > 1;
  Strings header{"method", "accuracy", "sd", "se", "AP"};
  if (with_gains)
    header.insert(header.end(), {findings.metric == Metric::accuracy ? "gain" : "AP gain", "95% interval"});
  if (with_records) header.insert(header.end(), {"wins-losses", "by z-test", "Wilcoxon p"});

  std::vector<Strings> rows{header};
  for (int v = 0; v < std::ssize(findings.variants); ++v) {
    const VariantSummary& variant = findings.variants[v];
    Strings row{variant.name, percent_text(variant.accuracy.mean), percent_text(variant.accuracy.deviation),
                percent_text(variant.accuracy.error), percent_text(variant.average_precision.mean)};
    if (with_gains && v != findings.baseline) {
      const TaskRecord& record = variant.against_baseline;
      row.insert(row.end(), {points_text(variant.over_baseline->mean), interval_text(*variant.over_baseline),
                             fmt::format("{}-{}", record.wins, record.losses),
                             fmt::format("{}-{}", record.significant_wins, record.significant_losses),
                             fmt::format("{:.2g}", record.wilcoxon_p)});
    }
    row.resize(header.size());
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<Strings> task_table(const Findings& findings) {
  std::vector<Strings> rows{{"task"}};
  for (const std::string& task : findings.tasks) rows.push_back({task});
  for (const int v : findings.ranked) {
    const VariantSummary& variant = findings.variants[v];
    rows[0].push_back(variant.name);
    for (std::size_t t = 0; t < findings.tasks.size(); ++t)
      rows[t + 1].push_back(percent_text(variant.by_task[t].mean) + " ± " + percent_text(variant.by_task[t].error));
  }
  return rows;
}

std::vector<Strings> source_table(const RunResult& run) {
  const Strings names = privileged_source_names(run.catalog);
  const std::vector<VariantSummary>& summaries = run.assessment->findings.variants;
  std::vector<Strings> rows;
  for (std::size_t v = 0; v < summaries.size(); ++v) {
    const std::optional<Gain>& gain = summaries[v].source_adds;
    if (!gain) continue;
    rows.push_back(
        {names[run.assessment->evaluation.variants[v].source], points_text(gain->mean), interval_text(*gain)});
  }
  if (!rows.empty()) rows.insert(rows.begin(), {"source", "adds to the others", "95% interval"});
  return rows;
}

std::vector<Strings> deployment_table(const RunResult& run) {
  const Variants& variants = run.assessment->evaluation.variants;
  const Method* const method = &method_with(MethodRole::recommended);
  const std::optional<int> teacher = find_variant(variants, method, Variant::Kind::teacher_alone);
  if (!teacher || run.assessment->findings.variants.empty()) return {};

  const auto row = [&](std::string_view role, const Source& source, const SourceFeatures& features, int variant) {
    const double milliseconds = 1000 * features.seconds_per_input;
    return Strings{fmt::format("{}: {}", role, to_string(source.recipe)),
                   percent_text(run.assessment->findings.variants[variant].accuracy.mean),
                   milliseconds > 0 ? fmt::format("{:.0f}", milliseconds) : "not timed"};
  };
  return {{"network", "accuracy", "ms a file, on one core"},
          row("student", run.catalog.main(), run.features[0], *find_variant(variants, method)),
          row("teacher", *run.catalog.teacher, *run.teacher.pictures, *teacher)};
}

std::string results_csv(const Evaluation& evaluation) {
  std::string text =
      "task,repeat,method,accuracy,average_precision,train_items,test_items,converged,settings,seconds\n";
  for (std::size_t t = 0; t < evaluation.results.size(); ++t) {
    const Trial& trial = evaluation.trials.all[t];
    for (std::size_t v = 0; v < evaluation.variants.size(); ++v) {
      const Result& result = evaluation.results[t][v];
      if (result.scores.size() == 0) continue;  // It needs labels, and this trial has none.
      text += csv_line({trial.name, std::to_string(trial.number), evaluation.variants[v].name,
                        fmt::format("{:.6f}", result.accuracy), fmt::format("{:.6f}", result.average_precision),
                        std::to_string(trial.split.train.size()), std::to_string(trial.split.test.size()),
                        fmt::to_string(result.converged), result.settings, fmt::format("{:.4f}", result.seconds)});
    }
  }
  return text;
}

Json findings_json(const Findings& findings, const Verdict& verdict) {
  Json json{{"verdict", verdict.answer == Verdict::Answer::none ? Json() : Json(verdict.name())},
            {"explanation", verdict.explanation},
            {"metric", metric_names()[static_cast<int>(findings.metric)]},
            {"methods", Json::object()}};
  for (const VariantSummary& variant : findings.variants)
    json["methods"][variant.name] = variant_json(variant, findings.tasks.size() > 1);

  if (const auto& test = findings.friedman) {
    json["friedman"] = {
        {"statistic", test->statistic}, {"p", test->p}, {"critical_difference", test->critical_difference}};
    for (Index i = 0; i < test->mean_ranks.size(); ++i)
      json["methods"][findings.variants[findings.ranked[i]].name]["mean_rank"] = test->mean_ranks[i];
  }
  return json;
}

}  // namespace lupi
