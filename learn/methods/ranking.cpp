#include "learn/methods/ranking.h"

#include "core/random.h"
#include "learn/methods/registry.h"

namespace lupi {
namespace {

struct RankingSettings {
  std::optional<double> cost{};
  std::optional<TeacherSettings> teacher{};  ///< Only rank transfer has one.

  void declare(OptionTable& table) {
    table.number(cost, "C", kCostBounds, "The weight of each pair's loss");
    if (teacher) teacher->declare(table);
  }
};

/// The bias that classifies the training samples best, midway through the range that does.
double best_bias(const Vector& scores, const BinaryTask& task) {
  constexpr double kTie = 1e-9;  // Sums of weights that differ by less are equal but for rounding.
  Indices order = all_indices(scores.size());
  std::ranges::sort(order, {}, [&](int i) { return scores[i]; });

  // As the threshold rises past a sample, a negative one becomes right and a positive one wrong.
  double gain = 0;
  double best_gain = -HUGE_VAL;
  double low = scores[order[0]];
  double high = low;
  for (std::size_t rank = 0; rank + 1 < order.size(); ++rank) {
    gain -= task.y[order[rank]] * task.weights[order[rank]];
    if (gain < best_gain - kTie) continue;
    if (gain > best_gain + kTie) low = scores[order[rank]];
    high = scores[order[rank + 1]];
    best_gain = gain;
  }
  return -(low + high) / 2;
}

std::vector<Hyperplane> learn_ranking(const PairedTask& data, const std::vector<RankingSettings>& settings) {
  MarginTeacher teacher(data.twins, data.task);
  const auto pose = [&](const RankingSettings& setting) {
    const Vector& y = data.task.y;
    Vector teacher_scores = Vector::Constant(y.size(), std::nan(""));
    if (setting.teacher)
      teacher_scores(data.twins.of) = teacher.margins(*setting.teacher).cwiseProduct(y(data.twins.of));
    return ranking_problem(data.samples, data.task, setting.cost.value(), teacher_scores);
  };

  // Differences of scores say nothing of the bias.
  std::vector<Hyperplane> planes = main_hyperplanes(solve_path(settings, pose));
  for (Hyperplane& plane : planes) plane.b = best_bias(data.samples.z * plane.w, data.task);
  return planes;
}

Trainer<RankingSettings> ranking_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                         const RankingSettings& choices) {
  // Each sample is in many pairs, so C shrinks with their number.
  const double unit = prepared.classes() / static_cast<double>(prepared.labels().size());
  SearchGrid grid;
  if (choices.teacher) grid.push_back({"teacher-C", {0.3, 3}});
  grid.push_back({"C", {0.1 * unit, 0.3 * unit, 1 * unit, 3 * unit, 30 * unit}});
  return paired_trainer(prepared, options, grid, learn_ranking);
}

double ranking_seconds(const ProblemSize& size) { return hinge_seconds(size, /*solves=*/300); }

}  // namespace

HingeProblem ranking_problem(const DesignMatrix& samples, const BinaryTask& task, double cost,
                             const Vector& teacher_scores) {
  constexpr std::size_t kMostPairs = 50'000;  // The pairs, and the time, grow with the square of the samples.
  const Indices positives = indices_where(task.y.size(), [&](int i) { return task.y[i] > 0; });
  const Indices negatives = indices_where(task.y.size(), [&](int i) { return task.y[i] < 0; });
  const std::size_t pairs = positives.size() * negatives.size();
  const std::size_t kept = std::min(pairs, kMostPairs);
  const double pair_cost = cost * static_cast<double>(pairs) / static_cast<double>(kept);

  HingeProblem problem{.blocks = {{.samples = &samples}}};
  problem.terms.reserve(kept);
  Random random(0);
  for (std::size_t k = 0; k < kept; ++k) {
    const std::size_t pair = kept == pairs ? k : random.below(pairs);
    const int i = positives[pair / negatives.size()];
    const int j = negatives[pair % negatives.size()];
    const double taught = teacher_scores[i] - teacher_scores[j];
    const double margin = std::isnan(taught) ? 1 : taught;
    if (margin > kLeastTaughtMargin)
      problem.terms.push_back(
          {.margin = margin, .cost = pair_cost, .first = i, .sign = 1, .other = j, .other_sign = -1});
  }
  return problem;
}

std::vector<Method> ranking_methods() {
  return {
      tuned_method({.name = "svm-rank", .help = "A ranking SVM on the main view alone", .seconds = ranking_seconds},
                   ranking_trainer),
      tuned_method({.name = "rank-transfer",
                    .help = "A ranking SVM that takes each pair's margin from a teacher",
                    .needs = kNeedsPairs,
                    .seconds = ranking_seconds},
                   ranking_trainer, {.teacher = TeacherSettings()})};
}

}  // namespace lupi
