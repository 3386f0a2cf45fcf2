#include "pipeline/report/run_files.h"

#include "core/csv.h"
#include "pipeline/config/experiment_file.h"
#include "pipeline/evaluate/given_files.h"
#include "pipeline/evaluate/training_keys.h"
#include "pipeline/features/vocabulary_file.h"
#include "pipeline/report/report.h"
#include "pipeline/report/result_tables.h"
#include "pipeline/versions.h"

namespace lupi {
namespace {

/// The experiment as it was done, with the methods that were chosen for it.
Experiment with_methods_resolved(Experiment experiment, const RunResult& result) {
  if (!result.assessment) return experiment;
  std::vector<const Method*>& named = experiment.config.methods.named;
  named.clear();
  for (const Variant& variant : result.assessment->evaluation.variants) {
    if (variant.kind == Variant::Kind::real) named.push_back(variant.method);
  }
  return experiment;
}

/// Of the learners' code and all that the run reads.
Hasher hash_of_inputs(const Catalog& catalog, const ExperimentConfig& config) {
  Hasher hasher;
  hasher.add(LUPI_VERSION).add(learner_version());
  for (const Source& source : catalog.sources) {
    hasher.add(bytes_of(source.table.features.data(), source.table.features.size()));
    for (const Item& item : source.items) {
      hasher.add(item.id).add(item.label).add(item.group).add(item.test);
      for (const Input& input : item.inputs) hasher.add(input.content);
    }
  }
  for (const auto& [name, file] : config.methods.scores) hasher.add(digest_of_file(file));
  if (!config.data.descriptions.empty()) hasher.add(digest_of_file(config.data.descriptions));
  if (!config.trials.splits.empty()) hasher.add(digest_of_file(config.trials.splits));
  return hasher;
}

OutputFiles vocabulary_files(const RunResult& result) {
  OutputFiles files;
  for (std::size_t s = 0; s < result.features.size(); ++s) {
    const Vocabularies& vocabularies = result.features[s].vocabularies;
    for (std::size_t p = 0; p < vocabularies.size(); ++p) {
      if (!vocabularies[p]) continue;
      const std::string bytes = encode_vocabulary(*vocabularies[p]);
      const std::string stem = "vocabulary-" + result.catalog.sources[s].recipe[p].type->name;
      const std::string plain_name = stem + ".safetensors";
      const bool is_taken = files.contains(plain_name) && files[plain_name] != bytes;
      files[is_taken ? fmt::format("{}-{}-{}.safetensors", stem, s, p) : plain_name] = bytes;
    }
  }
  return files;
}

std::string skipped_csv(const std::vector<Skipped>& skipped) {
  std::string text = "path,reason\n";
  for (const auto& [path, reason] : skipped) text += csv_line({path, reason});
  return text;
}

Json summary_json(const RunResult& result) {
  Json summary{{"extracted", result.total(&SourceFeatures::extracted)},
               {"cached", result.total(&SourceFeatures::cached)},
               {"skipped", result.skipped().size()}};
  if (result.assessment) {
    summary.update(findings_json(result.assessment->findings, result.assessment->verdict));
    if (!result.assessment->warnings.empty()) summary["warnings"] = result.assessment->warnings;
    summary["classes"] = result.catalog.classes;
  }
  if (result.model) {
    const Classifier& classifier = result.model->classifier;
    summary["model"] = {{"method", classifier.method}, {"settings", classifier.settings}};
  }
  for (const auto& [name, version] : versions()) summary["versions"][name] = version;
  return summary;
}

/// All but experiment.toml and summary.json, which depend on what the folder holds.
OutputFiles stage_files(const Experiment& experiment, const RunResult& result, Stage last) {
  OutputFiles files = vocabulary_files(result);
  files["skipped.csv"] = skipped_csv(result.skipped());
  if (result.assessment) {
    const Evaluation& evaluation = result.assessment->evaluation;
    files["results.csv"] = results_csv(evaluation);
    files["splits.csv"] = splits_csv(evaluation.trials.all, result.data->main);
  }
  if (result.model) {
    files["model.lupi"] = encode_model(*result.model, experiment.config.model.embed_weights);
    files["predictions.csv"] = predictions_csv(result.predictions, experiment.config.model.min_score);
  }
  if (last >= Stage::report) files.merge(report_files(result, experiment.notes));
  return files;
}

}  // namespace

Experiment with_sources_resolved(Experiment experiment, const Catalog& catalog) {
  DataOptions& data = experiment.config.data;
  for (std::size_t s = 0; s < catalog.sources.size(); ++s) {
    SourceSpec& spec = s == 0 ? data.main : data.privileged[s - 1];
    spec.media = catalog.sources[s].media;
    spec.features = catalog.sources[s].recipe;
  }
  return experiment;
}

std::optional<OutputFolder> open_output(const RunOptions& options, Stage last) {
  if (options.output.empty() || options.slice) return std::nullopt;
  Strings names{"experiment.toml", "skipped.csv", "summary.json"};
  if (last >= Stage::evaluate) names.insert(names.end(), {"results.csv", "splits.csv"});
  if (last >= Stage::train) names.insert(names.end(), {"model.lupi", "predictions.csv"});
  if (last >= Stage::report) names.emplace_back("report.html");
  return OutputFolder(options.output, names);
}

void write_run(const OutputFolder& folder, const Experiment& experiment, const RunResult& result, Stage last,
               Observer& observer) {
  const Experiment asked = with_sources_resolved(experiment, result.catalog);
  const Experiment resolved = with_methods_resolved(asked, result);
  const Hasher inputs = hash_of_inputs(result.catalog, experiment.config);
  const RunIdentity identity{.asked = Hasher(inputs).add(to_toml(asked.config)).digest(),
                             .resolved = Hasher(inputs).add(to_toml(resolved.config)).digest()};
  OutputFiles files = stage_files(experiment, result, last);

  // An earlier stage, run again, keeps what later ones said of the same run.
  const auto compose = [&](const OutputFolder::Earlier& earlier) {
    const bool earlier_says_more = resolved.config.methods.named.empty() && !earlier("results.csv").empty() &&
                                   !earlier("experiment.toml").empty();
    if (!earlier_says_more) files["experiment.toml"] = to_toml(resolved);

    const std::string earlier_summary = earlier("summary.json");
    Json summary = earlier_summary.empty() ? Json::object() : Json::parse(earlier_summary);
    summary.update(summary_json(result));
    files["summary.json"] = dump_json(summary, 2) + '\n';
    return std::move(files);
  };
  folder.publish(identity, compose, observer);
}

}  // namespace lupi
