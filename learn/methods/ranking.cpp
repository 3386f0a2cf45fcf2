#include "learn/methods/ranking.h"

#include "core/random.h"
#include "learn/methods/registry.h"

namespace lupi {
namespace {

/// The bias that classifies the training samples best, midway through the range that does.
double best_threshold(const Vector& scores, const BinaryTask& task) {
  Indices order = all_indices(scores.size());
  std::ranges::sort(order, {}, [&](int i) { return scores[i]; });
  double gain = 0;
  double best = -HUGE_VAL;
  double low = scores[order[0]];
  double high = low;
  for (std::size_t rank = 0; rank + 1 < order.size(); ++rank) {
    gain -= task.y[order[rank]] * task.weights[order[rank]];
    if (gain < best - 1e-9) continue;
    if (gain > best + 1e-9) low = scores[order[rank]];
    high = scores[order[rank + 1]];
    best = gain;
  }
  return -(low + high) / 2;
}

std::vector<Hyperplane> rank(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task,
                             const std::vector<Options>& settings) {
  TeacherCache teacher(twins, task);
  std::vector<Hyperplane> planes = main_hyperplanes(solve_path(settings, [&](const Options& setting) {
    Vector scores = Vector::Constant(task.y.size(), std::nan(""));
    if (setting.declares("teacher-C")) scores(twins.of) = teacher.margins(setting).cwiseProduct(task.y(twins.of));
    return ranking_problem(samples, task, setting.number("C"), scores);
  }));
  for (Hyperplane& plane : planes) plane.b = best_threshold(samples.z * plane.w, task);
  return planes;
}

Trainer ranking_trainer(PreparedSet& prepared, const Options& choices) {
  // Each sample is in many pairs, so C shrinks with their number.
  const double unit = prepared.classes() / static_cast<double>(prepared.labels().size());
  decltype(Trainer::grid) grid;
  if (choices.declares("teacher-C")) grid.emplace_back("teacher-C", std::vector{0.3, 3.0});
  grid.emplace_back("C", std::vector{0.1 * unit, 0.3 * unit, 1 * unit, 3 * unit, 30 * unit});
  return paired_trainer(prepared, choices, grid, rank);
}

}  // namespace

HingeProblem ranking_problem(const DesignMatrix& samples, const BinaryTask& task, double cost,
                             const Vector& teacher_scores) {
  constexpr std::size_t kMostPairs = 50'000;
  const Indices positives = indices_where(task.y.size(), [&](int i) { return task.y[i] > 0; });
  const Indices negatives = indices_where(task.y.size(), [&](int i) { return task.y[i] < 0; });
  const std::size_t pairs = positives.size() * negatives.size();
  const std::size_t kept = std::min(pairs, kMostPairs);
  HingeProblem problem{{{&samples}}};
  problem.terms.reserve(kept);
  Random random(0);
  for (std::size_t k = 0; k < kept; ++k) {
    const std::size_t pair = kept == pairs ? k : random.below(pairs);
    const int i = positives[pair / negatives.size()];
    const int j = negatives[pair % negatives.size()];
    const double taught = teacher_scores[i] - teacher_scores[j];
    const double margin = std::isnan(taught) ? 1 : taught;
    if (margin > 0.1)
      problem.terms.push_back({margin, cost * static_cast<double>(pairs) / static_cast<double>(kept), i, 1, j, -1});
  }
  return problem;
}

std::vector<Method> ranking_methods() {
  const OptionList cost{cost_option("C", "The weight of each pair's loss")};
  const auto seconds = [](const ProblemSize& size) { return hinge_seconds(size, 300); };
  return {
      tuned_method({"svm-rank", "A ranking SVM on the main view alone", {}, cost, {}, seconds}, ranking_trainer),
      tuned_method({"rank-transfer",
                    "A ranking SVM that takes each pair's margin from a teacher",
                    {.privileged = PrivilegedUse::required, .pairs = true},
                    cost + OptionList{teacher_cost_option()},
                    {},
                    seconds},
                   ranking_trainer)};
}

}  // namespace lupi
