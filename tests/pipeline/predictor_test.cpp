#include "lupi/predictor.h"

#include <future>
#include <opencv2/imgcodecs.hpp>

#include "extract/synthetic.h"
#include "pipeline/run.h"
#include "tests/support.h"

namespace lupi {

TEST_CASE("a Predictor agrees with the run on files, bytes and pixels, from several threads", "[predictor]") {
  const ScratchFolder folder;
  draw_shapes(folder.path(), {.per_class = 3});
  Experiment experiment;
  experiment.config.data.main = {.path = folder.path() / "photos", .features = parse_recipe("dsift:words=16")};
  experiment.config.trials.repeats = 0;
  experiment.run.output = folder.path() / "out";
  Cache no_cache({});
  Observer silent;
  const RunResult run = run_experiment(experiment, Stage::train, no_cache, silent);

  const Predictor predictor(run.output / "model.lupi");
  CHECK(predictor.classes() == Strings{"circle", "cross", "triangle"});
  const auto file_of = [&](std::size_t i) { return run.data->main.items[i]->inputs[0].files[0]; };
  const auto predict_three_ways = [&](std::size_t i) {
    const std::string bytes = read_file(file_of(i));
    const cv::Mat rgb = cv::imread(file_of(i), cv::IMREAD_COLOR_RGB);
    return std::array{predictor.predict_file(file_of(i)),
                      predictor.predict_encoded(std::as_bytes(std::span(bytes))),
                      predictor.predict_pixels({.data = rgb.data, .width = rgb.cols, .height = rgb.rows})};
  };
  std::vector<std::future<std::array<Prediction, 3>>> threads(run.predictions.ids.size());
  for (std::size_t i = 0; i < threads.size(); ++i)
    threads[i] = std::async(std::launch::async, predict_three_ways, i);

  for (Index i = 0; i < std::ssize(threads); ++i) {
    Index best = 0;
    const double score = run.predictions.probabilities.row(i).maxCoeff(&best);
    for (const Prediction& prediction : threads[i].get()) {
      CHECK(prediction.label == run.predictions.classes[best]);
      CHECK(prediction.score == Approx(score).margin(1e-6));
    }
  }

  CHECK_THROWS_AS(predictor.predict_encoded(std::as_bytes(std::span("no picture"))), Error);
  CHECK_THROWS_AS(predictor.predict_pixels({}), Error);
  CHECK_THROWS_WITH(predictor.predict_file(folder.path() / "photos"), ContainsSubstring("9 items"));
}

}  // namespace lupi
