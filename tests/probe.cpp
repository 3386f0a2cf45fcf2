// Answers one JSON request on standard input, so that Python can compare the library with independent
// implementations.

#include <iostream>
#include <opencv2/dnn.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/json.h"
#include "extract/descriptors/network_features.h"
#include "extract/recipe.h"
#include "extract/synthetic.h"
#include "learn/methods/kcca.h"
#include "learn/methods/ranking.h"
#include "learn/methods/shared_space.h"
#include "learn/metrics.h"
#include "learn/statistics.h"
#include "models/checkpoints.h"
#include "models/network.h"

namespace lupi {
namespace {

Vector vector_from(const Json& json) {
  return Vector::NullaryExpr(std::ssize(json), [&](Index i) { return json[i].get<double>(); });
}

Matrix matrix_from(const Json& json) {
  return Matrix::NullaryExpr(std::ssize(json), std::ssize(json[0]),
                             [&](Index i, Index j) { return json[i][j].get<double>(); });
}

std::vector<double> as_list(const Vector& vector) { return {vector.begin(), vector.end()}; }

Json hinge(const Json& request) {
  const DesignMatrix samples = DesignMatrix::with_gram(matrix_from(request["x"]));
  const Twins twins{DesignMatrix::with_gram(matrix_from(request["twins"])),
                    all_indices(std::ssize(request["twins"]))};
  const BinaryTask task(request["labels"].get<Indices>(), 1);
  const double cost = request["C"];
  const double second = request["second"];
  const Vector teacher = vector_from(request["teacher"]);
  const Vector unknown = Vector::Constant(task.y.size(), std::nan(""));
  const Twins deviations{DesignMatrix::with_gram(1 - teacher.head(std::ssize(twins.of)).array()), twins.of};
  const std::map<std::string, HingeProblem> problems{
      {"svm", svm_problem(samples, task, cost)},
      {"svm-adaptive", adaptive_problem(samples, task, cost, vector_from(request["source"]))},
      {"svm-plus", svm_plus_problem(samples, twins, task, cost, second)},
      {"dsvm-plus", svm_plus_problem(samples, deviations, task, cost, second)},
      {"margin-transfer", margin_transfer_problem(samples, twins, task, cost, teacher.head(std::ssize(twins.of)))},
      {"svm-2k", svm_2k_problem(samples, twins, task, cost, second, 0.1)},
      {"lir", lir_problem(samples, twins, task, cost, second)},
      {"svm-rank", ranking_problem(samples, task, cost, unknown)},
      {"rank-transfer", ranking_problem(samples, task, cost, teacher)}};
  Json objectives;
  for (const auto& [name, problem] : problems)
    objectives[name] = primal_objective(problem, solve_hinge(problem, {1e-9}));
  return objectives;
}

Json statistics(const Json& request) {
  const Matrix scores = matrix_from(request["scores"]);
  const Vector differences = scores.col(0) - scores.col(1);
  const Friedman friedman = friedman_test(scores);
  const Range interval = corrected_interval(differences, 0.5);
  return {{"wilcoxon", wilcoxon_p(differences)},
          {"z", z_test_p(spread_of(scores.col(0)), spread_of(scores.col(1)))},
          {"friedman", {friedman.statistic, friedman.p}},
          {"ranks", as_list(friedman.mean_ranks)},
          {"critical_difference", friedman.critical_difference},
          {"interval", {interval.low, interval.high}},
          {"average_precision", average_precision(scores.col(0), request["labels"].get<Indices>(), 1)}};
}

/// fc7 by OpenCV's Caffe importer, with Caffe's own preprocessing.
Json caffe(const Json& request) {
  cv::dnn::Net network =
      cv::dnn::readNetFromCaffe(request["definition"].get<std::string>(), request["weights"].get<std::string>());
  cv::Mat warped;
  cv::resize(cv::imread(request["image"].get<std::string>()), warped, {256, 256});
  warped({14, 14, 227, 227}).convertTo(warped, CV_32F);
  network.setInput(cv::dnn::blobFromImage(warped, 1, {}, {104.007, 116.669, 122.679}));
  return std::vector<float>(network.forward());
}

/// Each checkpoint's place on the hub, and the settings that the registry keeps for it.
Json registered_checkpoints() {
  Json entries = Json::object();
  for (const Checkpoint& checkpoint : checkpoints()) {
    Json config = Json::object();
    for (const auto& [key, setting] : checkpoint.config.settings)
      config[key] = std::visit([](const auto& value) { return Json(value); }, setting);
    entries[checkpoint.name] = {{"repository", checkpoint.weights.repository},
                                {"revision", checkpoint.weights.revision},
                                {"config", config}};
  }
  return entries;
}

/// The features of some pixels, by the network in a folder that transformers has saved.
Json saved_network(const Json& request) {
  const fs::path folder = request["folder"].get<std::string>();
  const NetworkConfig config = read_network_config(folder / "config.json");
  const NetworkSource source{.name = folder.string(),
                             .family = config.text("model_type"),
                             .config = config,
                             .weights = folder / kHubWeights,
                             .picture_side = request["side"]};
  return load_network(source, Placement())->run(request["pixels"].get<std::vector<float>>(), source.picture_side);
}

/// The ids of some texts, by a SentencePiece model.
Json token_ids(const Json& request) {
  const fs::path file = request["tokenizer"].get<std::string>();
  const std::unique_ptr<Tokenizer> tokenizer = load_tokenizer(
      {.file = file, .style = tokenizer_style(file.filename().string()), .length = request["length"]});
  Json ids;
  for (const Json& text : request["texts"]) ids.push_back(tokenizer->encode(text.get<std::string>()));
  return ids;
}

/// A recipe's features of some texts, and the identity under which they are cached.
Json text_features(const Json& request) {
  const RecipePart part = parse_recipe(request["recipe"].get<std::string>()).front();
  if (!part.has_text_side()) return {};
  const auto extractor = make_extractor(part, {.kind = InputKind::text, .hub = HubOptions::from_environment()});

  std::vector<Input> inputs;
  for (const Json& text : request["texts"]) inputs.push_back({.kind = InputKind::text, .text = text});
  std::vector<Job> jobs;
  jobs.reserve(inputs.size());
  for (const Input& input : inputs) jobs.push_back({.extractor = extractor.get(), .input = &input});

  Json rows;
  for (const Outcome& outcome : extractor->extract(jobs))
    rows.push_back(std::vector<float>(outcome.rows.data(), outcome.rows.data() + outcome.rows.size()));
  return {{"rows", rows}, {"identity", extractor->identity()}};
}

Json answer(const Json& request) {
  const std::string task = request["task"];
  if (task == "caffe") return caffe(request);
  if (task == "checkpoints") return registered_checkpoints();
  if (task == "network") return saved_network(request);
  if (task == "tokens") return token_ids(request);
  if (task == "texts") return text_features(request);
  if (task == "embed") {
    const RecipePart part = parse_recipe(request["recipe"].get<std::string>()).front();
    write_file(request["file"].get<std::string>(), embeddable_weights(part, HubOptions::from_environment()));
    return {};
  }
  if (task == "hinge") return hinge(request);
  if (task == "statistics") return statistics(request);
  if (task == "kcca")
    return as_list(
        gram(canonical_projection(matrix_from(request["x"]), matrix_from(request["twins"]), request["ridge"]))
            .reshaped());
  if (task == "draw") {
    draw_shapes(request["folder"].get<std::string>(), {request["per_class"]});
    draw_gestures(request["folder"].get<std::string>(), {request["per_class"]});
    return {};
  }
  HubOptions hub = HubOptions::from_environment();
  hub.first_retry_seconds = 0.01;
  const HubFile file{.repository = "team/net",
                     .revision = "abc123",
                     .name = request.value("name", kHubWeights),
                     .blob = "blob",
                     .digest = digest_of(request["content"].get<std::string>())};
  return fetch(file, hub).string();
}

}  // namespace
}  // namespace lupi

int main() {
  try {
    std::cout << lupi::answer(lupi::Json::parse(std::cin));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what();
    return 1;
  }
}
