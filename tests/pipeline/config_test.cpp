#include "pipeline/config/experiment_file.h"
#include "tests/support.h"

namespace lupi {
namespace {

Experiment experiment_from(std::string_view toml) {
  return parse_request(parse_experiment_file(toml, "a.toml", "/base"));
}

}  // namespace

TEST_CASE("an experiment file becomes typed values, with paths from its own folder", "[config]") {
  const Experiment experiment = experiment_from(R"(
    main = "phötos"
    unpaired = "art"
    Train_Per_Class = [1, 5]
    methods = "SVM,auto"
    privileged-media = "views"
    features = "resnet18:weights=net.safetensors"
    shard = "2/3")");

  const ExperimentConfig& config = experiment.config;
  CHECK(config.data.main.path == "/base/phötos");
  CHECK(config.data.main.features[0].weights_file() == "/base/net.safetensors");
  CHECK(config.data.privileged[0].media == Media::views);
  CHECK(config.trials.train_per_class == Indices{1, 5});
  CHECK_FALSE(config.trials.test_per_class);
  CHECK(config.methods.named ==
        std::vector{&method_with(MethodRole::baseline), &method_with(MethodRole::recommended)});
  CHECK(experiment.run.slice->includes(4));
  CHECK(to_toml(experiment_from(to_toml(experiment))) == to_toml(experiment));
}

TEST_CASE("where and how work is done is no part of what shapes results", "[config]") {
  const Experiment plain = experiment_from("main = 'x'");
  const Experiment placed = experiment_from("main = 'x'\nthreads = 3\noutput = 'o'\ndevice = 'cuda'");
  CHECK(to_toml(placed.config) == to_toml(plain.config));
  CHECK(to_toml(experiment_from("main = 'x'\nseed = 1").config) != to_toml(plain.config));
}

TEST_CASE("a wrong value or a broken file is reported with its line", "[config]") {
  CHECK_THROWS_WITH(experiment_from("main = 'x'\n\nfolds = 1"), ContainsSubstring("a.toml, line 3: folds is '1'"));
  CHECK_THROWS_WITH(experiment_from("main = 'x'\né = 1"), ContainsSubstring("a.toml, line 2"));
  CHECK_THROWS_AS(experiment_from("[\n"), UsageError);
  CHECK_THROWS_WITH(experiment_from("main = " + std::string(100'000, '[')), ContainsSubstring("deeply nested"));
}

}  // namespace lupi
