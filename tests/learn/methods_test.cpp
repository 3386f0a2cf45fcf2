#include "core/error.h"
#include "core/parallel.h"
#include "tests/learn/blobs.h"

namespace lupi {

TEST_CASE("every method learns well separated classes, in the samples and in the dimensions") {
  const Method& method = methods()[GENERATE(range(std::size_t{0}, methods().size()))];
  const auto [width, kind] = GENERATE(std::pair(6, FeatureKind::histogram), std::pair(40, FeatureKind::embedding));
  const Dataset data = Blobs{.width = width, .kind = kind}.draw();
  const Split split = first_split(data, 8);
  const Fit fit = train(method.name, training_set(data, split, {}, {}));
  CAPTURE(method.name, width, fit.settings);
  CHECK(test_accuracy(data, split, fit) > 0.9);
  CHECK(fit.validation > 0.8);
  CHECK(fit.converged);
}

TEST_CASE("every kernel works with svm, svm-mmd and lmibpi, at either scale") {
  const std::string method = GENERATE("svm", "svm-mmd", "lmibpi");
  const std::string kernel = GENERATE(from_range(kernel_names()));
  const Dataset data = Blobs{.kind = FeatureKind::histogram}.draw();
  const Split split = first_split(data, 8);
  CAPTURE(method, kernel);
  CHECK(test_accuracy(data, split,
                      train(method, training_set(data, split, {}, {}),
                            {{{"kernel", {kernel}}, {"scale", {"standard", "literal"}}}})) > 0.9);
}

TEST_CASE("methods cope with one label a class, missing twins, and a class that the source lacks") {
  Dataset data = Blobs{.width = 10, .kind = FeatureKind::coordinates, .gap = 8, .privileged_gap = 8}.draw();
  for (int i = 0; i < 90; i += 2) data.paired.value().rows_of[i].clear();
  for (int& label : data.unpaired[0].labels) label = std::min(label, 1);
  data.unpaired[0].items.view.x(indices_where(90, [](int i) { return i % 3 == 2; }), Eigen::placeholders::all) =
      take(data.unpaired[0].items.view.x, indices_where(90, [](int i) { return i % 3 == 1; }));
  const Split split = first_split(data, GENERATE(1, 4));
  for (const Method& method : methods()) {
    if (method.needs.twins_at_test) continue;
    CAPTURE(method.name, split.train.size());
    const Matrix scores =
        score_items(train(method.name, training_set(data, split, {}, {})).model, data.main, split.test);
    CHECK(scores.allFinite());
    CHECK(accuracy(scores, take(data.item_labels.labels, split.test)) > 0.8);
  }
}

TEST_CASE("nothing of a test item reaches a model, and nor do hidden labels or the thread count") {
  const Dataset data = Blobs{.width = 8, .kind = FeatureKind::histogram, .gap = 2, .privileged_gap = 2}.draw();
  const Split split = first_split(data, 5);
  Dataset changed = data;
  for (const int item : split.test) {
    changed.paired.value().view.x.row(item).reverseInPlace();
    changed.main.view.x.row(item).reverseInPlace();
  }
  for (const Indices& items : {split.test, split.unlabelled}) {
    for (const int item : items) changed.item_labels.labels[item] = 0;
  }
  for (const Method& method : methods()) {
    CAPTURE(method.name);
    const auto scores = [&](const Dataset& from) {
      return train(method.name, training_set(from, split, {}, {}))
          .model.scores(data.main.view.x, data.paired.value().view.x);
    };
    Matrix alone;
    with_threads(1, [&] { alone = scores(changed); });
    CHECK(scores(data) == alone);
    CHECK(accuracy(alone, data.item_labels.labels) > 0.5);  // A model that ignores everything leaks nothing.
  }
}

TEST_CASE("given settings are parsed, used and reported") {
  const Dataset data = Blobs{.gap = 2}.draw();
  const TrainingSet set = training_set(data, first_split(data, 8), {}, {});
  const auto fit = [&](const char* method, const Grid& grid) { return train(method, set, {.grid = grid}); };
  const auto weight_norm = [&](const char* cost) {
    return fit("svm", {{"C", {cost}}}).model.terms[0].weights.norm();
  };

  CHECK(weight_norm("0.01") < weight_norm("10") / 2);
  CHECK(fit("svm-mmd", {{"C", {"1e2"}}, {"mmd-kernel", {"Laplacian"}}}).settings == "C=100 mmd-kernel=laplacian");
  CHECK_THAT(fit("domain-transfer", {}).settings, ContainsSubstring("unlabelled=36"));
  CHECK_THAT(fit("domain-transfer", {{"self-train", {"false"}}}).settings, ContainsSubstring("unlabelled=0"));
  CHECK_THROWS_WITH(fit("domain-transfer", {{"rho", {"1", "2"}}}), ContainsSubstring("rho takes one value"));
  CHECK_THROWS_AS(fit("lmibpi-lb", {{"gamma", {"0.5"}}}), UsageError);
}

TEST_CASE("class attributes serve as twins of the labelled samples only") {
  Dataset data = Blobs{.width = 8}.draw();
  data.paired.reset();
  data.unpaired.clear();
  data.attributes = {Features::Identity(2, 4), {0, 2}, GENERATE(false, true)};
  const Split split = first_split(data, 8);
  for (const char* const method : {"svm-plus", "lmibpi", "svm-mmd", "rank-transfer"}) {
    CAPTURE(method);
    CHECK(test_accuracy(data, split, train(method, training_set(data, split, {}, {}))) > 0.9);
  }
}

TEST_CASE("a training set that contradicts itself is refused") {
  const Dataset data = Blobs{.kind = FeatureKind::table}.draw();
  TrainingSet set = training_set(data, first_split(data, 4), {}, {});
  set.attributes = {Features::Identity(2, 4), {0, 2}};
  REQUIRE_NOTHROW(train("svm", set));

  using Damage = void (*)(TrainingSet&);
  const std::vector<Damage> damages{
      [](TrainingSet& s) { s.labels[0] = 3; },
      [](TrainingSet& s) { s.labels[0] = -2; },
      [](TrainingSet& s) { s.labels.pop_back(); },
      [](TrainingSet& s) { s.classes = INT_MAX; },
      [](TrainingSet& s) { s.groups.pop_back(); },
      [](TrainingSet& s) { s.main.x(0, 0) = INFINITY; },
      [](TrainingSet& s) { s.main.layout.clear(); },
      [](TrainingSet& s) { s.paired->view.layout[0].width = 7; },
      [](TrainingSet& s) { s.paired->twins_of[0] = {1000}; },
      [](TrainingSet& s) { s.paired->twins_of.pop_back(); },
      [](TrainingSet& s) { s.unpaired[0].labels[0] = 3; },
      [](TrainingSet& s) { s.unpaired[0].labels[0] = kUnlabelled; },
      [](TrainingSet& s) { s.unpaired[0].labels.pop_back(); },
      [](TrainingSet& s) { s.unpaired[0] = {{Features::Ones(1, 2), {{FeatureKind::table, 2}}}, {0}, true}; },
      [](TrainingSet& s) { s.attributes->labels[0] = 3; },
      [](TrainingSet& s) { s.attributes->labels.push_back(1); },
      [](TrainingSet& s) { s.attributes->values(0, 0) = NAN; },
  };
  for (std::size_t i = 0; i < damages.size(); ++i) {
    CAPTURE(i);
    TrainingSet damaged = set;
    damages[i](damaged);
    CHECK_THROWS_AS(train("svm-mmd", damaged), Error);
  }
}

TEST_CASE("kernel coordinates keep inner products, and their models lift back to raw features") {
  const Dataset data = Blobs{.width = 120, .gap = 2}.draw();
  const KernelCoordinates coordinates(data.main.view, {kernel_named(GENERATE(from_range(kernel_names())))});
  Random random(0);
  const LinearModel linear{column_products(coordinates.z(), normal_matrix(90, 2, random)), RowVector::Ones(2)};
  CHECK((gram(coordinates.z()) - coordinates.design().gram).norm() < 1e-6);
  CHECK((coordinates.lift(linear).scores(data.main.view.x) - linear.scores(coordinates.z())).norm() < 1e-5);
}

}  // namespace lupi
