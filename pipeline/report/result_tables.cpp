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

std::string results_csv(const Evaluation& evaluation) {
  std::string text =
      "task,repeat,method,accuracy,average_precision,train_items,test_items,converged,settings,seconds\n";
  for (std::size_t t = 0; t < evaluation.results.size(); ++t) {
    const Trial& trial = evaluation.trials.all[t];
    for (std::size_t v = 0; v < evaluation.variants.size(); ++v) {
      const Result& result = evaluation.results[t][v];
      text += csv_line({trial.name, std::to_string(trial.number), evaluation.variants[v].name,
                        fmt::format("{:.6f}", result.accuracy), fmt::format("{:.6f}", result.average_precision),
                        std::to_string(trial.split.train.size()), std::to_string(trial.split.test.size()),
                        fmt::to_string(result.converged), result.settings, fmt::format("{:.4f}", result.seconds)});
    }
  }
  return text;
}

Json findings_json(const Findings& findings, const Verdict& verdict) {
  Json json{{"verdict", verdict.name()},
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
