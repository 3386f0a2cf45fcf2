#include "core/error.h"
#include "core/parallel.h"
#include "learn/dataset.h"
#include "learn/method.h"
#include "learn/metrics.h"
#include "tests/support.h"

namespace lupi {
namespace {

/// Three classes of 30 in each of a main, a paired and an unpaired view.
Dataset blobs(Index width, FeatureKind kind, double gap) {
  Random random(7);
  const Matrix centres = gap * Matrix::Identity(3, width);
  ItemLabels item_labels{{"a", "b", "c"}, {}, all_indices(90)};
  std::vector<Indices> rows_of;
  for (int i = 0; i < 90; ++i) {
    item_labels.labels.push_back(i % 3);
    rows_of.push_back({i});
  }
  const auto draw = [&] {
    const Matrix x = take(centres, item_labels.labels) + normal_matrix(90, width, random);
    return ItemFeatures{
        {(kind == FeatureKind::histogram ? softmax_rows(x / 2) : x).cast<float>(), {{kind, width}}}, rows_of, true};
  };
  Dataset data{item_labels, draw(), draw()};
  data.unpaired.emplace_back(draw(), item_labels.labels, Indices(90, -1));
  return data;
}

Split first_split(const Dataset& data, int labels) {
  const SplitOptions options{.train_per_class = labels};
  return draw_split(data.item_labels, choose_test_side(data.item_labels, options, 0), {}, options, 0);
}

double test_accuracy(const Dataset& data, const Split& split, const Fit& fit) {
  return accuracy(score_items(fit.model, data.main, split.test, data.paired ? &*data.paired : nullptr),
                  take(data.item_labels.labels, split.test));
}

}  // namespace

TEST_CASE("every method learns well separated classes, in the samples and in the dimensions") {
  const Method& method = methods()[GENERATE(range(std::size_t{0}, methods().size()))];
  const auto [width, kind] = GENERATE(std::pair(6, FeatureKind::histogram), std::pair(40, FeatureKind::embedding));
  const Dataset data = blobs(width, kind, 6);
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
  const Dataset data = blobs(6, FeatureKind::histogram, 6);
  const Split split = first_split(data, 8);
  CAPTURE(method, kernel);
  CHECK(test_accuracy(data, split,
                      train(method, training_set(data, split, {}, {}),
                            {{{"kernel", {kernel}}, {"scale", {"standard", "literal"}}}})) > 0.9);
}

TEST_CASE("methods cope with one label a class, missing twins, and a class that the source lacks") {
  Dataset data = blobs(10, FeatureKind::table, 8);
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
    CHECK(accuracy(scores, take(data.item_labels.labels, split.test)) >= 1.0 / 3);
  }
}

TEST_CASE("nothing of a test item reaches a model, and nor do hidden labels or the thread count") {
  const Dataset data = blobs(8, FeatureKind::histogram, 2);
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
  }
}

TEST_CASE("class attributes serve as twins of the labelled samples only") {
  Dataset data = blobs(8, FeatureKind::embedding, 6);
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
  const Dataset data = blobs(6, FeatureKind::table, 6);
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

TEST_CASE("a space keeps inner products, and its models lift back to raw features") {
  const Dataset data = blobs(120, FeatureKind::embedding, 2);
  const KernelCoordinates space(data.main.view, {kernel_named(GENERATE(from_range(kernel_names())))});
  Random random(0);
  const LinearModel linear{column_products(space.z(), normal_matrix(90, 2, random)), RowVector::Ones(2)};
  CHECK((gram(space.z()) - space.design().gram).norm() < 1e-6);
  CHECK((space.lift(linear).scores(data.main.view.x) - linear.scores(space.z())).norm() < 1e-5);
}

}  // namespace lupi
