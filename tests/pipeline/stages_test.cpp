#include "core/csv.h"
#include "pipeline/evaluate/final_model.h"
#include "pipeline/features/copies/copies.h"
#include "pipeline/run.h"
#include "tests/support.h"

namespace lupi {
namespace {

class RecordingObserver final : public Observer {
 public:
  void message(std::string_view line) override { text += std::string(line) + '\n'; }

  std::string text;
};

constexpr int kColumns = 12;

/// Rows of two classes, around the centres `offset` and `-offset`.
fs::path write_clusters(const fs::path& file, int rows, const Vector& offset, std::uint64_t seed) {
  Random random(seed);
  Strings header{"id", "label"};
  for (int c = 0; c < kColumns; ++c) header.push_back(fmt::format("x{}", c));

  std::string text = csv_line(header);
  for (int row = 0; row < rows; ++row) {
    const double sign = row % 2 == 0 ? 1 : -1;
    Strings cells{fmt::format("item{}", row), sign > 0 ? "a" : "b"};
    for (int c = 0; c < kColumns; ++c) cells.push_back(fmt::to_string(sign * offset[c] + random.normal()));
    text += csv_line(cells);
  }
  write_file(file, text);
  return file;
}

/// The same in every column, such that the centres lie this far apart.
Vector apart(double distance) { return Vector::Constant(kColumns, distance / 2 / std::sqrt(kColumns)); }

Experiment experiment_on(const fs::path& table) {
  Experiment experiment;
  experiment.config.data.main.path = table;
  experiment.config.trials.train_per_class = {2};
  experiment.config.methods.named = {&method_with(MethodRole::baseline), &method_with(MethodRole::recommended)};
  return experiment;
}

}  // namespace

TEST_CASE("each stage returns what the next one takes, and a second evaluation comes from the cache", "[stages]") {
  const ScratchFolder folder;
  Cache cache(folder.path() / "cache");
  RecordingObserver observer;
  ExperimentConfig config = experiment_on(write_clusters(folder.path() / "main.csv", 60, apart(10), 1)).config;
  config.trials.repeats = 3;

  const Catalog catalog = scan(config.data, config.seed, cache, observer);
  CHECK(catalog.classes == Strings{"a", "b"});
  const Plan plan = make_plan(catalog, config);
  CHECK(plan.variants.size() == 2);

  FeatureSet features =
      extract(catalog.sources, find_vocabularies(catalog.sources, cache, observer), {}, cache, observer);
  CHECK(features[0].items.view.x.rows() == 60);
  const CopySets copies = find_copies(catalog, features, cache, observer);
  TeacherFeatures no_teacher;
  const LearningData data = assemble(catalog, features, no_teacher, copies, false);
  const Evaluation evaluation = evaluate(data, plan, {}, cache, observer);
  CHECK(evaluation.trials.all[0].split.test.size() == 20);
  CHECK(summarise(data.dataset, evaluation, Metric::accuracy).variants[0].accuracy.mean > 0.95);
  CHECK(train_final_model(data, evaluation, config, cache, observer).method == "auto");

  CHECK(evaluate(data, plan, {}, cache, observer).results[2][1].scores == evaluation.results[2][1].scores);
  CHECK_THAT(observer.text, ContainsSubstring("6 models trained") && ContainsSubstring("6 reused"));
}

TEST_CASE("a plan refuses a method that lacks its data, and gives the others their controls", "[stages]") {
  const ScratchFolder folder;
  Cache no_cache({});
  Observer silent;
  ExperimentConfig config = experiment_on(write_clusters(folder.path() / "main.csv", 20, apart(3), 1)).config;
  config.data.privileged = {
      {.role = SourceSpec::Role::unpaired, .path = write_clusters(folder.path() / "other.csv", 20, apart(3), 2)}};
  const Catalog catalog = scan(config.data, 0, no_cache, silent);

  config.methods.named.clear();
  Strings names;
  for (const Variant& variant : make_plan(catalog, config).variants) names.push_back(variant.name);
  CHECK(names == Strings{"svm", "svm-mmd", "svm-mmd/placebo", "auto", "auto/placebo", "auto/main-only"});

  config.methods.named = {&find_named(methods(), "lmibpi", "method")};
  CHECK_THROWS_WITH(make_plan(catalog, config), ContainsSubstring("lmibpi needs paired twins (--paired)"));
}

TEST_CASE("an unpaired source helps, and hurts when it stresses a column that misleads on the test set",
          "[stages]") {
  const bool misleading = GENERATE(false, true);
  Vector in_source = apart(4);
  Vector in_test = apart(3);
  if (misleading) {
    in_source[0] = 2;
    in_test[0] = -1.5;
  }

  const ScratchFolder folder;
  Cache no_cache({});
  Observer silent;
  Experiment experiment = experiment_on(write_clusters(folder.path() / "main.csv", 120, apart(3), 1));
  experiment.config.trials.train_per_class = {misleading ? 5 : 1};
  experiment.config.trials.repeats = 20;
  experiment.config.data.test = write_clusters(folder.path() / "test.csv", 300, in_test, 3);
  experiment.config.data.privileged = {
      {.role = SourceSpec::Role::unpaired, .path = write_clusters(folder.path() / "other.csv", 100, in_source, 2)}};

  const Verdict verdict = run_experiment(experiment, Stage::evaluate, no_cache, silent).assessment->verdict;
  INFO(verdict.explanation);
  CHECK(verdict.name() == (misleading ? "hurts" : "helps"));
}

TEST_CASE("a table's kind is guessed only where its recipe does not give it", "[stages]") {
  const ScratchFolder folder;
  write_file(folder.path() / "shares.csv", "label,x,y,z\na,.2,.7,.1\na,.3,.5,.2\nb,.8,.1,.1\nb,.6,.1,.3\n");
  const auto kind_with = [&](std::string_view recipe) {
    Source source = scan_source({.path = folder.path() / "shares.csv", .features = parse_recipe(recipe)}, {});
    source.recipe = choose_recipe(source, {});
    return feature_space(source, {}).layout[0].kind;
  };
  CHECK(kind_with("table:rows=items") == FeatureKind::histogram);
  CHECK(kind_with("table:rows=items,kind=columns") == FeatureKind::table);
  CHECK(kind_with("table") == FeatureKind::table);
}

}  // namespace lupi
