// What privileged data does to a model: every method that claims to read it does, and it helps where it should.

#include "tests/learn/blobs.h"

namespace lupi {
namespace {

/// Shuffles the twins. placebo_of would also tell the methods so, and some then ignore them.
TrainingSet with_wrong_twins(TrainingSet set) {
  std::vector<RowNumbers>& twins_of = set.paired.value().twins_of;
  Random(1).shuffle(twins_of);
  return set;
}

TrainingSet with_wrong_source_labels(TrainingSet set) {
  Random(1).shuffle(set.unpaired.at(0).labels);
  return set;
}

/// How far a method's scores move when it is trained on `changed` in place of `set`, relative to their size.
double reaction(const Method& method, const TrainingSet& set, const TrainingSet& changed,
                const Features& twins = {}) {
  const Matrix before = train(method.name, set).model.scores(set.main.x, twins);
  const Matrix after = train(method.name, changed).model.scores(set.main.x, twins);
  return (before - after).norm() / before.norm();
}

/// Far above rounding, and yet small, since twins move LMIBPI's scores by only about a thousandth.
constexpr double kClearReaction = 1e-4;

/// The mean test accuracy over a few draws of the data, so that no result rests on one lucky draw.
double mean_accuracy(const std::string& method, Blobs blobs, int labels_per_class,
                     const std::function<TrainingSet(TrainingSet)>& edit) {
  constexpr int kDraws = 4;
  double total = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    blobs.seed = draw;
    const Dataset data = blobs.draw();
    const Split split = first_split(data, labels_per_class);
    total += test_accuracy(data, split, train(method, edit(training_set(data, split, {}, {}))));
  }
  return total / kDraws;
}

TrainingSet without_twins(TrainingSet set) {
  set.paired.reset();
  return set;
}

TrainingSet without_source(TrainingSet set) {
  set.unpaired.clear();
  return set;
}

TrainingSet main_view_only(TrainingSet set) { return without_twins(without_source(std::move(set))); }

}  // namespace

TEST_CASE("a method's model changes with its twins, unless it claims to read no privileged data") {
  const Dataset data = Blobs{.kind = FeatureKind::histogram, .gap = 2}.draw();
  const TrainingSet set = without_source(training_set(data, first_split(data, 8), {}, {}));
  for (const Method& method : methods()) {
    if (method.needs.unpaired_in_same_space) continue;
    CAPTURE(method.name);
    const double change = reaction(method, set, with_wrong_twins(set), set.paired.value().view.x);
    if (method.needs.privileged == PrivilegedUse::none) {
      CHECK(change == 0);
    } else {
      CHECK(change > kClearReaction);
    }
  }
}

TEST_CASE(
    "a method's model changes with an unpaired source's labels, unless it claims to read no privileged data") {
  const Dataset data = Blobs{.kind = FeatureKind::histogram, .gap = 2}.draw();
  const TrainingSet set = without_twins(training_set(data, first_split(data, 8), {}, {}));
  for (const Method& method : methods()) {
    if (method.needs.pairs) continue;
    CAPTURE(method.name);
    const double change = reaction(method, set, with_wrong_source_labels(set));
    if (method.needs.privileged == PrivilegedUse::none) {
      CHECK(change == 0);
    } else {
      CHECK(change > kClearReaction);
    }
  }
}

TEST_CASE("twins that show the class plainly help at two labels a class, and the wrong twins do not") {
  const std::string method = GENERATE("auto", "distill");
  const Blobs blobs{.width = 30, .gap = 2, .items = 300};
  const double main_only = mean_accuracy("auto", blobs, 2, main_view_only);
  const double real = mean_accuracy(method, blobs, 2, without_source);
  const double wrong =
      mean_accuracy(method, blobs, 2, [](const TrainingSet& set) { return with_wrong_twins(without_source(set)); });
  CAPTURE(method);
  CHECK(real > main_only + 0.1);
  CHECK(wrong == Approx(main_only).margin(0.05));
}

TEST_CASE("an unpaired source from a shifted domain helps at two labels a class, and with wrong labels does not") {
  const std::string method = GENERATE("auto", "domain-transfer");
  const Blobs blobs{.width = 30, .gap = 2, .privileged_gap = 3, .items = 300};
  const auto shifted = [](const TrainingSet& set) {
    TrainingSet edited = without_twins(set);
    edited.unpaired.at(0).view.x.array() += 1;
    return edited;
  };
  const double main_only = mean_accuracy("auto", blobs, 2, main_view_only);
  const double real = mean_accuracy(method, blobs, 2, shifted);
  const double wrong = mean_accuracy(
      method, blobs, 2, [&](const TrainingSet& set) { return with_wrong_source_labels(shifted(set)); });
  CAPTURE(method);
  CHECK(real > main_only + 0.1);
  CHECK(wrong < real - 0.1);
}

}  // namespace lupi
