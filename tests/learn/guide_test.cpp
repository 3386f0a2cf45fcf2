#include "learn/method.h"
#include "learn/methods/class_names.h"
#include "learn/metrics.h"
#include "tests/support.h"

namespace lupi {
namespace {

/// Four classes that a teacher sees plainly and the main view faintly. The texts are the teacher's class centres.
class TaughtProblem {
 public:
  static constexpr int kClassCount = 4;

  explicit TaughtProblem(int labels_per_class) {
    constexpr int kSamples = 240;
    for (int i = 0; i < kSamples; ++i) {
      truth_.push_back(i % kClassCount);
      set.labels.push_back(i < labels_per_class * kClassCount ? truth_.back() : kUnlabelled);
    }
    set.classes = kClassCount;
    set.main = draw(kFaint);
    set.teacher = {.view = draw(kPlain), .twins_of = {}};
    for (int i = 0; i < kSamples; ++i) set.teacher->twins_of.push_back({i});
    set.class_texts = {.embeddings = Features::Identity(kClassCount, kWidth)};
    test_ = draw(kFaint).x;
  }

  double accuracy_of(const TrainingSet& training) const {
    return accuracy(train("auto", training).model.scores(test_), truth_);
  }

  double accuracy_with_every_label() const {
    return accuracy_of({.main = set.main, .labels = truth_, .classes = kClassCount});
  }

  TrainingSet set;

 private:
  static constexpr Index kWidth = 30;
  static constexpr double kFaint = 2.5;
  static constexpr double kPlain = 6;

  FeatureMatrix draw(double separation) {
    Matrix x = normal_matrix(std::ssize(truth_), kWidth, random_);
    x.leftCols(kClassCount) += separation * one_hot(truth_, kClassCount);
    return {.x = x.cast<float>(), .layout = {{.kind = FeatureKind::embedding, .width = kWidth}}};
  }

  Random random_{5};
  ClassLabels truth_;
  Features test_;
};

}  // namespace

TEST_CASE("a teacher and names make one label, or none, nearly as good as every label", "[guide]") {
  const TaughtProblem problem(GENERATE(0, 1));
  CHECK(problem.accuracy_of(problem.set) > problem.accuracy_with_every_label() - 0.03);
}

TEST_CASE("a shuffled teacher gets no weight, and swapped names do no harm", "[guide]") {
  const TaughtProblem problem(2);
  CHECK_THAT(train("auto", placebo_of(problem.set, 1)).settings, ContainsSubstring("teacher=0.00"));

  TrainingSet swapped = problem.set;
  swapped.class_texts->embeddings = take(swapped.class_texts->embeddings, {1, 2, 3, 0});
  TrainingSet nameless = problem.set;
  nameless.class_texts.reset();
  CHECK(problem.accuracy_of(swapped) == Approx(problem.accuracy_of(nameless)).margin(0.01));
}

TEST_CASE("names that cut across the clusters are noticed", "[guide]") {
  TaughtProblem problem(0);
  CHECK(name_agreement(problem.set) > 0.9);

  Features& texts = problem.set.class_texts->embeddings;
  texts = texts.rowwise().reverse().eval();  // Now they point along columns of noise.
  CHECK(name_agreement(problem.set) < kLeastNameAgreement);
}

TEST_CASE("a method that reads no texts never predicts a class without labels", "[guide]") {
  TaughtProblem problem(3);
  std::ranges::replace(problem.set.labels, 1, kUnlabelled);
  const auto predictions_of = [&](std::string_view method) {
    return std::ranges::count(row_argmax(train(method, problem.set).model.scores(problem.set.main.x)), 1);
  };
  CHECK(predictions_of("svm") == 0);
  CHECK(predictions_of("auto") > 40);

  std::ranges::fill(problem.set.labels, kUnlabelled);
  CHECK_THROWS_WITH(train("svm", problem.set), ContainsSubstring("labels of two classes"));
}

}  // namespace lupi
