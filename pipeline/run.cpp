#include "pipeline/run.h"

#include "core/csv.h"
#include "core/json.h"
#include "extract/media/libraries.h"
#include "pipeline/console.h"
#include "pipeline/copies/copies.h"
#include "pipeline/model_file.h"
#include "pipeline/output_folder.h"
#include "pipeline/report/report.h"
#include "pipeline/scan_command.h"
#include "pipeline/stages/summary.h"
#include "pipeline/stages/training.h"
#include "pipeline/stages/vocabularies.h"
#include "pipeline/tables/export.h"
#include "pipeline/tables/feature_space.h"

namespace lupi {
namespace {

Share parse_share(const Experiment& experiment, Stage last) {
  if (!experiment.options.has("shard")) return {};
  const Strings parts = split(experiment.options.text("shard"), '/');
  if (parts.size() != 2 || (last != Stage::extract && last != Stage::evaluate))
    fail<UsageError>("--shard is i/n, for the commands extract and evaluate");
  const auto number = [](const std::string& text, double most) {
    return static_cast<std::uint64_t>(
        to_number(Option::integer("--shard", "", 1, most, "").canonical(text)).value_or(1));
  };
  const std::uint64_t count = number(parts[1], 1e6);
  return {number(parts[0], static_cast<double>(count)) - 1, count};
}

/// One experiment on its way through the stages.
class Run {
 public:
  Run(Experiment experiment, Stage last, Cache& cache, const SlurmOptions& slurm)
      : experiment_(std::move(experiment)),
        last_(last),
        cache_(cache),
        slurm_(slurm),
        share_(parse_share(experiment_, last)),
        default_methods_(!options().has("methods")) {
    if (slurm.tasks > 0 && options().has("shard")) fail<UsageError>("give --slurm or --shard, not both");
  }

  void go() {
    if (options().has("export")) check_export(experiment_);
    scan_sources();
    if (last_ == Stage::scan) return;
    if (last_ >= Stage::evaluate) check_labels(study_.main());
    open_output();
    // A plan that cannot work is refused before anything is extracted.
    const bool only_tables = std::ranges::all_of(
        study_.sources, [](const Source& source) { return input_kind(source.media) == InputKind::table; });
    if (last_ >= Stage::evaluate && !only_tables) make_plan(assemble(study_, {}, experiment_), experiment_);
    std::vector<Extracted> features = extract();
    if (last_ == Stage::extract) {
      publish({});
      return;
    }
    const Assembly assembly = assemble(study_, std::move(features), experiment_);
    const Plan plan = make_plan(assembly, experiment_);
    experiment_.set("methods", join(plan.method_names(), ","));
    for (const Strings& notes : {assembly.notes, plan.notes}) {
      for (const std::string& note : notes) say("evaluate: {}", notes_.emplace_back(note));
    }
    const Results results = evaluate(assembly, plan, experiment_, cache_, share_of(Stage::evaluate));
    if (output_) conclude(assembly, plan, results);
  }

 private:
  const Options& options() const { return experiment_.options; }

  Share share_of(Stage stage) const {
    if (slurm_.tasks == 0) return stage == last_ ? share_ : Share();
    return {.delegate = [this, stage](const std::vector<std::uint64_t>& missing) {
      run_job_array(slurm_, stage == Stage::extract ? "extract" : "evaluate", experiment_, missing, cache_);
    }};
  }

  void scan_sources() {
    for (const std::string& note : experiment_.notes) say("note: {}", notes_.emplace_back(note));
    study_ = scan(experiment_);
    experiment_.set("media", name_of(study_.main().media));
    experiment_.set("features", to_string(study_.main().recipe, true));
    for (std::size_t s = 1; s < study_.sources.size(); ++s) {
      experiment_.privileged[s - 1].media = name_of(study_.sources[s].media);
      experiment_.privileged[s - 1].features = to_string(study_.sources[s].recipe, true);
    }
    if (last_ != Stage::scan) {
      for (const std::string& line : describe(study_)) say("scan: {}", line);
      return;
    }
    const Extraction hashed(study_.sources, cache_, {});
    show_scan(study_, assemble(study_, {}, experiment_).notes, options().text("output"));
  }

  void open_output() {
    if (last_ >= Stage::evaluate && !options().has("output")) experiment_.set("output", fs::absolute("lupi-out"));
    if (!options().has("output") || options().has("shard")) return;
    Strings names{"experiment.toml", "skipped.csv", "summary.json"};
    if (last_ >= Stage::evaluate) names.insert(names.end(), {"results.csv", "splits.csv"});
    if (last_ >= Stage::train) names.insert(names.end(), {"model.lupi", "predictions.csv"});
    if (last_ >= Stage::report) names.emplace_back("report.html");
    output_.emplace(options().text("output"), names);
  }

  std::vector<Extracted> extract() {
    const Stopwatch watch;
    const bool exporting = options().has("export") && !options().has("shard");
    Extraction extraction(study_.sources, cache_,
                          {.device = slurm_.tasks > 0 ? "cpu" : options().text("device"),
                           .keep = last_ > Stage::extract || exporting,
                           .share = share_of(Stage::extract),
                           .allow_alike = options().flag("allow-alike")});
    vocabularies_ = extraction.find_vocabularies();
    std::vector<Extracted> features = extraction.run(vocabularies_);
    std::size_t extracted = 0;
    std::size_t cached = 0;
    for (std::size_t s = 0; s < features.size(); ++s) {
      extracted += features[s].extracted;
      cached += features[s].cached;
      skipped_.insert(skipped_.end(), study_.sources[s].skipped.begin(), study_.sources[s].skipped.end());
    }
    for (const Source& source : study_.sources)
      skipped_.insert(skipped_.end(), source.strays.begin(), source.strays.end());
    summary_.update({{"extracted", extracted}, {"cached", cached}, {"skipped", skipped_.size()}});
    say("extract: {} extracted, {} cached, {} skipped, in {}", extracted, cached, skipped_.size(),
        duration_text(watch.seconds()));
    for (std::size_t i = 0; i < std::min<std::size_t>(skipped_.size(), output_ ? 5 : 100); ++i)
      say("  skipped {}: {}", skipped_[i].path, skipped_[i].reason);
    try {
      for (const Source& source : study_.sources) check_skipped(source, options().flag("strict"));
    } catch (const Error&) {
      // For the list of skipped files, but never at the price of earlier results.
      if (output_ && !output_->holds_a_run()) publish({});
      throw;
    }
    if (last_ > Stage::extract || exporting) mark_copies(study_.sources, features, extraction, cache_);
    if (exporting) export_features(study_.main(), features[0].items, options().text("export"));
    return features;
  }

  /// The experiment as experiment.toml has it. Leave to overwrite a file is given for one command only.
  Experiment recorded() const {
    Experiment experiment = experiment_;
    experiment.options.clear("force");
    return experiment;
  }

  /// From the options that shape results, the data, and the learners' code.
  RunIdentity identity() const {
    Hasher data;
    data.add(LUPI_VERSION).add(learner_version());
    for (const Source& source : study_.sources) {
      data.add(bytes_of(source.table.features.data(), source.table.features.size()));
      for (const Item& item : source.items) {
        data.add(item.id).add(item.label).add(item.group).add(item.test);
        for (const Input& input : item.inputs) data.add(input.content);
      }
    }
    for (const auto& [name, file] : experiment_.scores) data.add(digest_of_file(file));
    if (options().has("splits")) data.add(digest_of_file(options().text("splits")));

    Experiment shaping = recorded();
    for (const char* const name : {"output", "cache", "threads", "export", "device", "strict", "allow-alike"})
      shaping.options.clear(name);
    const Digest resolved = Hasher(data).add(shaping.to_toml()).digest();
    if (default_methods_) shaping.options.clear("methods");
    return {.asked = data.add(shaping.to_toml()).digest(), .resolved = resolved};
  }

  OutputFiles vocabulary_files() const {
    OutputFiles files;
    for (std::size_t s = 0; s < vocabularies_.size(); ++s) {
      for (std::size_t p = 0; p < vocabularies_[s].size(); ++p) {
        if (!vocabularies_[s][p]) continue;
        const std::string bytes = encode_vocabulary(*vocabularies_[s][p]);
        const std::string name = "vocabulary-" + study_.sources[s].recipe[p].type->name;
        if (files.try_emplace(name + ".safetensors", bytes).first->second != bytes)
          files[fmt::format("{}-{}-{}.safetensors", name, s, p)] = bytes;
      }
    }
    return files;
  }

  /// Puts these files in the output folder, with those that every stage writes.
  void publish(OutputFiles files) {
    if (!output_) return;
    files.merge(vocabulary_files());
    files["skipped.csv"] = "path,reason\n";
    for (const auto& [path, reason] : skipped_) files["skipped.csv"] += csv_line({path, reason});
    for (const auto& [name, version] : versions()) summary_["versions"][name] = version;

    // An earlier stage, run again, keeps what later ones said of the same run.
    output_->publish(identity(), [&](const OutputFolder::Earlier& earlier) {
      if (options().has("methods") || earlier("results.csv").empty() || earlier("experiment.toml").empty())
        files["experiment.toml"] = recorded().to_toml();
      const std::string text = earlier("summary.json");
      Json summary = text.empty() ? Json::object() : Json::parse(text);
      summary.update(summary_);
      files["summary.json"] = dump_json(summary, 2) + '\n';
      return std::move(files);
    });
  }

  void conclude(const Assembly& assembly, const Plan& plan, const Results& results) {
    const TeacherCheck teacher = check_teacher(assembly.data, plan);
    const Findings findings = summarise(assembly, plan, results, teacher, experiment_);
    summary_.update(findings_json(findings));
    summary_["classes"] = study_.classes;
    std::optional<SavedModel> saved;
    if (last_ >= Stage::train) {
      Classifier classifier = train_final_model(assembly, plan, results, experiment_, cache_);
      record_features(study_.main(), classifier);
      summary_["model"] = {{"method", classifier.method}, {"settings", classifier.settings}};
      saved.emplace(std::move(classifier), study_.main().media, study_.main().recipe, vocabularies_[0]);
    }
    cache_.flush();

    OutputFiles files{{"results.csv", results_csv(plan, results)},
                      {"splits.csv", splits_csv(plan.trials, assembly)}};
    if (saved) {
      files["model.lupi"] = encode_model(*saved, options().flag("embed-weights"));
      const Indices own =
          indices_where(std::ssize(assembly.items), [&](int i) { return !assembly.items[i]->external; });
      Strings ids;
      for (const int i : own) ids.push_back(assembly.items[i]->id);
      files["predictions.csv"] =
          predictions_csv(saved->classifier, assembly.data.main, own, ids, options().number("min-score"));
    }
    if (last_ >= Stage::report)
      files.merge(report_files({study_, assembly, plan, results, findings, teacher, skipped_, notes_}, cache_));
    publish(std::move(files));

    for (const Standing& standing : findings.standings) {
      if (standing.unconverged > 0)
        say("note: {} did not converge in {}", standing.name, counted(standing.unconverged, "split"));
    }
    say("wrote {}", output_->path().string());
    if (!findings.standings.empty()) fmt::print("\n{}", aligned(standings_table(findings)));
    if (const auto& test = findings.friedman)
      fmt::print("\nFriedman p = {:.2g}; Nemenyi's critical difference is {:.2f} ranks.\n", test->p,
                 test->critical_difference);
    fmt::print("\n{}\n", findings.sentence);
  }

  Experiment experiment_;
  Stage last_;
  Cache& cache_;
  const SlurmOptions& slurm_;
  Share share_;
  bool default_methods_;
  Study study_;
  std::vector<Vocabularies> vocabularies_;
  std::vector<Skipped> skipped_;
  Strings notes_;
  std::optional<OutputFolder> output_;
  Json summary_ = Json::object();
};

}  // namespace

void run_experiment(Experiment experiment, Stage last, Cache& cache, const SlurmOptions& slurm) {
  Run(std::move(experiment), last, cache, slurm).go();
  cache.flush();
}

std::vector<std::pair<std::string, std::string>> versions() {
  auto all = vision_library_versions();
  all.insert(all.begin(),
             {{"lupi", LUPI_VERSION},
              {"libtorch", LUPI_TORCH_VERSION},
              {"eigen", fmt::format("{}.{}.{}", EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION, EIGEN_PATCH_VERSION)}});
  return all;
}

}  // namespace lupi
