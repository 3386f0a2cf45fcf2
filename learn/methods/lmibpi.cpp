// The large-margin information bottleneck as a method. Bottleneck states the problem.

#include <fmt/format.h>

#include <numbers>

#include "core/parallel.h"
#include "learn/methods/binary.h"
#include "learn/methods/registry.h"
#include "learn/metrics.h"
#include "learn/solvers/bottleneck.h"

namespace lupi {
namespace {

struct LmibpiSettings {
  enum class Solver { joint, falm };
  enum class TwinUse { never, in_training, at_test_too };

  std::optional<double> cost{};
  std::optional<double> beta{};
  Solver solver = Solver::joint;
  std::optional<int> rows{};
  std::optional<double> gamma{};
  TwinUse twin_use = TwinUse::in_training;  ///< Each method fixes it.

  void declare(OptionTable& table) {
    table.number(cost, "C", kCostBounds, "The weight of the mean hinge loss");
    table.number(beta, "beta", kCostBounds, "The weight of |w|^2 / 2");
    table.choice(solver, "solver", {"joint", "falm"}, "joint is the fast solver; falm is the paper's");
    table.integer(rows, "m", {.least = 2, .most = 1000},
                  "The rows of A: 50 for falm; at most 32 for joint, which adds them as needed");
    if (twin_use == TwinUse::in_training)
      table.number(gamma, "gamma", {.least = 0, .most = 1}, "The weight of the privileged view's information");
  }

  /// The bounds have no gamma, and so no term for the twins.
  BottleneckSettings weights() const {
    return {.cost = cost.value(), .beta = beta.value(), .gamma = gamma.value_or(0)};
  }
};

/// Where the default grid lies for some data. When the columns of A are nearly equal, only C / sqrt(beta) matters,
/// so the grid fixes a beta that keeps them so, and searches C alone.
struct GridAnchor {
  double beta = 1;
  double least_cost = 1;  ///< Below this C, w is zero.
};

GridAnchor grid_anchor(const Matrix& x, const PreparedSet& prepared) {
  constexpr double kBetaPerSquaredSeparation = 2e-4;  // The columns of A then differ by about 0.1.
  const Matrix none;
  double separation = 0;
  for (int c = 0; c < prepared.classes(); ++c) {
    const BinaryTask task(prepared.labels(), c);
    separation += Bottleneck(x, none, none, task.y, task.weights).separation() / prepared.classes();
  }

  const double beta = kBetaPerSquaredSeparation * separation * separation;
  return {.beta = beta, .least_cost = std::sqrt(2 * beta) / separation};
}

/// F, from those of the samples that have twins.
Matrix translation_of(const Matrix& x, const Twins& twins) {
  return twins.of.empty() ? Matrix() : fit_translation(take(x, twins.of), twins.design.z);
}

Hyperplane plane_of(const BottleneckModel& model) {
  return {.w = model.direction(), .b = model.b, .converged = model.summary.converged()};
}

BottleneckModel solve_fully(const Bottleneck& problem, const LmibpiSettings& setting) {
  if (setting.solver == LmibpiSettings::Solver::joint)
    return problem.solve(setting.weights(), setting.rows.value_or(Bottleneck::kMostRows));

  FalmOptions options;
  if (setting.rows) options.rows = *setting.rows;
  return solve_by_falm(problem, setting.weights(), options);
}

/// Solves one problem under setting after setting, only well enough to rank them: with two rows, a smooth hinge and
/// a loose tolerance.
class RoughSolver {
 public:
  explicit RoughSolver(const Bottleneck& problem)
      : problem_(problem), least_ratio_(std::numbers::sqrt2 / problem.separation()) {}

  /// Settings with one C / sqrt(beta) and one gamma get the model of the first, which then wins their tie.
  Hyperplane solve(const BottleneckSettings& weights) {
    constexpr double kStepsPerLog = 100;  // Ratios within about 1% count as one.
    constexpr double kSafety = 0.9;       // The least ratio is only an estimate.

    const double ratio = weights.cost / std::sqrt(weights.beta);
    const Key key{std::lround(kStepsPerLog * std::log(ratio)), weights.gamma};
    const auto [entry, is_new] = known_.try_emplace(key, Hyperplane{.w = Vector::Zero(problem_.x().cols())});
    if (is_new && ratio > kSafety * least_ratio_) {
      previous_ = problem_.refine(start_for(weights), weights, kSmoothing, kSolver);
      previous_weights_ = weights;
      entry->second = plane_of(*previous_);
    }
    return entry->second;
  }

 private:
  using Key = std::pair<long, double>;
  static constexpr double kSmoothing = 0.3;
  static constexpr LbfgsOptions kSolver{.max_iterations = 40, .tolerance = 1e-2};

  BottleneckModel start_for(const BottleneckSettings& weights) const {
    // A model that has shrunk towards nothing is at a stationary point, and no start for the next.
    constexpr double kLeastRelativeNorm = 0.3;
    const BottleneckModel cold = problem_.start(weights);
    const bool warm = previous_ && weights.beta == previous_weights_.beta &&
                      weights.cost >= previous_weights_.cost &&
                      previous_->w.norm() > kLeastRelativeNorm * cold.w.norm();
    return warm ? *previous_ : cold;
  }

  const Bottleneck& problem_;
  double least_ratio_;  ///< Of C to sqrt(beta), below which w is zero.
  std::map<Key, Hyperplane> known_;
  std::optional<BottleneckModel> previous_;
  BottleneckSettings previous_weights_;
};

std::vector<Hyperplane> learn_bottleneck(const Bottleneck& problem, const std::vector<LmibpiSettings>& settings,
                                         FitPurpose purpose) {
  RoughSolver rough(problem);
  std::vector<Hyperplane> planes;
  for (const LmibpiSettings& setting : settings) {
    if (purpose == FitPurpose::validation && setting.solver == LmibpiSettings::Solver::joint) {
      planes.push_back(rough.solve(setting.weights()));
    } else {
      planes.push_back(plane_of(solve_fully(problem, setting)));
    }
  }
  return planes;
}

/// The main view's histograms; or, with twins, one histogram from the two, each with half of the mass.
Matrix joined_histograms(const KernelCoordinates& main, const KernelCoordinates* twins) {
  if (twins == nullptr) return main.z();
  Matrix both(main.z().rows(), main.z().cols() + twins->z().cols());
  both << main.z() / 2, twins->z() / 2;
  return both;
}

Trainer<LmibpiSettings> lmibpi_trainer(PreparedSet& prepared, const CoordinateOptions& plain_options,
                                       const LmibpiSettings& choices) {
  using TwinUse = LmibpiSettings::TwinUse;
  CoordinateOptions options = plain_options;
  options.as_histograms = true;
  const bool both_views = choices.twin_use == TwinUse::at_test_too;
  Trainer<LmibpiSettings> trainer{.main = &prepared.main(options),
                                  .twins = both_views ? prepared.twin_coordinates(options) : nullptr};
  const auto histograms = std::make_shared<const Matrix>(joined_histograms(*trainer.main, trainer.twins));

  const auto [beta, least] = grid_anchor(*histograms, prepared);
  trainer.grid = {{"beta", {beta}}, {"C", {2 * least, 4 * least, 8 * least, 16 * least, 48 * least}}};
  TwinLookup twins_of = [](const SampleNumbers&) { return Twins(); };
  if (choices.twin_use == TwinUse::in_training) {
    trainer.grid.push_back({"gamma", {0.1, 0.5}});
    twins_of = prepared.twins(options);
  }

  trainer.fit = [&prepared, histograms, twins_of, both_views](
                    const SampleNumbers& samples, const std::vector<LmibpiSettings>& settings, FitPurpose purpose) {
    const Matrix x = take(*histograms, samples);
    const Twins twins = twins_of(samples);
    const Matrix translation = translation_of(x, twins);
    ModelPath path = one_vs_rest(take(prepared.labels(), samples), prepared.classes(), [&](const BinaryTask& task) {
      const Bottleneck problem(x, twins.design.z, translation, task.y, task.weights);
      return learn_bottleneck(problem, settings, purpose);
    });
    if (both_views) {  // The models will be given each histogram whole.
      for (LinearModel& model : path.models) model.weights *= 0.5;
    }
    return path;
  };
  return trainer;
}

double lmibpi_seconds(const ProblemSize& size) {
  const auto columns = [&](double width) {
    const bool kept = size.histograms && width <= kWidestHistogram;
    return kept ? width : std::min<double>(size.labelled, kMostLogisticColumns);
  };
  // For each task there is a fixed cost, one for the passes over the samples, and one for the products with F.
  const double rows_read = 1500 * std::min<double>(size.labelled, kMostTuningSamples) + 600 * size.labelled;
  const double tasks = size.classes > 2 ? size.classes : 1;
  return tasks * (0.003 + columns(size.width) * (1e-9 * rows_read + 8e-7 * columns(size.privileged_width)));
}

/// The values of m that the report plots.
constexpr std::array kTracedRows{2, 10, 50};

/// The paper's solver at work: the accuracy after each round, a row for each of kTracedRows. Empty where the
/// histograms are so wide that it would take more than seconds.
Matrix falm_accuracy_by_round(const TrainingSet& set, const Features& test, const ClassLabels& test_labels) {
  constexpr Index kMostEntriesOfF = 500'000;
  constexpr Index kLeastCountedWidth = 100;  // Narrower twins save no time.
  constexpr double kMiddleOfGrid = 8;

  PreparedSet prepared(set);
  const CoordinateOptions options{.as_histograms = true};
  const KernelCoordinates& main = prepared.main(options);
  const Twins twins = prepared.twins(options)(all_indices(main.z().rows()));
  if (main.z().cols() * std::max(twins.design.z.cols(), kLeastCountedWidth) > kMostEntriesOfF) return {};

  const Matrix translation = translation_of(main.z(), twins);
  const BinaryTask task(prepared.labels(), 1);
  const Bottleneck problem(main.z(), twins.design.z, translation, task.y, task.weights);
  const GridAnchor anchor = grid_anchor(main.z(), prepared);
  const BottleneckSettings settings{.cost = kMiddleOfGrid * anchor.least_cost, .beta = anchor.beta};
  const Matrix test_z = main.project(test);

  Matrix accuracies(kTracedRows.size(), FalmOptions().rounds);
  parallel_for(kTracedRows.size(), [&](std::size_t i) {
    Index round = 0;
    const auto record = [&](const BottleneckModel& model) {
      const Matrix class_scores = plane_of(model).scores(test_z) * Eigen::RowVector2d(-1, 1);
      accuracies(static_cast<Index>(i), round) = balanced_accuracy(class_scores, test_labels);
      ++round;
    };
    solve_by_falm(problem, settings, {.rows = kTracedRows[i], .on_round = record});
  });
  return accuracies;
}

SolverTrace falm_trace() {
  SolverTrace trace{.name = "lmibpi-rounds",
                    .title = "LMIBPI, round by round",
                    .description = "The paper's solver with m rows and default settings",
                    .curve_names = {},
                    .accuracy_by_round = falm_accuracy_by_round};
  for (const int rows : kTracedRows) trace.curve_names.push_back(fmt::format("m = {}", rows));
  return trace;
}

}  // namespace

std::vector<Method> lmibpi_methods() {
  using TwinUse = LmibpiSettings::TwinUse;
  return {
      tuned_method({.name = "lmibpi",
                    .help = "A large-margin information bottleneck that keeps what the twins tell (Motiian et al.)",
                    .needs = kNeedsPairs,
                    .seconds = lmibpi_seconds,
                    .role = MethodRole::published,
                    .trace = falm_trace()},
                   lmibpi_trainer),
      tuned_method({.name = "lmibpi-lb", .help = "lmibpi without the privileged view", .seconds = lmibpi_seconds},
                   lmibpi_trainer, {.twin_use = TwinUse::never}),
      tuned_method({.name = "lmibpi-ub",
                    .help = "lmibpi on both views, at test time too",
                    .needs = kNeedsPairsAtTest,
                    .seconds = lmibpi_seconds},
                   lmibpi_trainer, {.twin_use = TwinUse::at_test_too})};
}

}  // namespace lupi
