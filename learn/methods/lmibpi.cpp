#include <numbers>

#include "core/error.h"
#include "core/parallel.h"
#include "learn/methods/binary.h"
#include "learn/methods/registry.h"
#include "learn/metrics.h"
#include "learn/solvers/bottleneck.h"

namespace lupi {
namespace {

enum class Views { main_only, privileged, both };

BottleneckSettings bottleneck_settings(const Options& setting) {
  return {setting.number("C"), setting.number("beta"), setting.declares("gamma") ? setting.number("gamma") : 0};
}

/// A beta at which the columns of A differ by about 0.1. There they are nearly equal, and only C / sqrt(beta)
/// matters. C is then a multiple of the least at which w is not zero.
std::pair<double, double> beta_and_least_cost(const Matrix& x, const PreparedSet& prepared) {
  const Matrix none;
  double separation = 0;
  for (int c = 0; c < prepared.classes(); ++c) {
    const BinaryTask task(prepared.labels(), c);
    separation += Bottleneck(x, none, none, task.y, task.weights).separation() / prepared.classes();
  }
  const double beta = 2e-4 * separation * separation;
  return {beta, std::sqrt(2 * beta) / separation};
}

Hyperplane plane_of(const BottleneckModel& model) {
  return {model.direction(), model.b, model.summary.converged()};
}

Hyperplane solve_fully(const Bottleneck& problem, const Options& setting) {
  const BottleneckSettings values = bottleneck_settings(setting);
  const bool paper = setting.text("solver") == "falm";
  const Index rows = setting.has("m") ? setting.integer("m") : paper ? 50 : 32;
  return plane_of(paper ? solve_by_falm(problem, values, {rows}) : problem.solve(values, rows));
}

/// Folds only rank the settings, so two rows and a loose tolerance serve. Settings with one C / sqrt(beta) and one
/// gamma share the model of the first, which then wins their tie.
std::vector<Hyperplane> solve_for_ranking(const Bottleneck& problem, const std::vector<Options>& settings) {
  const double least_ratio = std::numbers::sqrt2 / problem.separation();
  std::map<std::pair<long, double>, Hyperplane> known;
  std::vector<Hyperplane> planes;
  std::optional<BottleneckModel> previous;
  BottleneckSettings before;
  for (const Options& setting : settings) {
    const BottleneckSettings values = bottleneck_settings(setting);
    const double ratio = values.cost / std::sqrt(values.beta);
    const auto [entry, added] =
        known.try_emplace({std::lround(100 * std::log(ratio)), values.gamma}, Vector::Zero(problem.x().cols()));
    if (added && ratio > 0.9 * least_ratio) {
      // A model that has shrunk to nothing is a stationary point, and no start for the next.
      const bool warm = previous && values.beta == before.beta && values.cost >= before.cost &&
                        previous->w.norm() > 0.3 * problem.start(values).w.norm();
      previous = problem.refine(warm ? *previous : problem.start(values), values, 0.3,
                                {.max_iterations = 40, .tolerance = 1e-2});
      before = values;
      entry->second = plane_of(*previous);
    }
    planes.push_back(entry->second);
  }
  return planes;
}

std::vector<Hyperplane> bottleneck_path(const Bottleneck& problem, const std::vector<Options>& settings,
                                        bool last) {
  if (!last && settings[0].text("solver") != "falm") return solve_for_ranking(problem, settings);
  std::vector<Hyperplane> planes(settings.size());
  std::ranges::transform(settings, planes.begin(),
                         [&](const Options& setting) { return solve_fully(problem, setting); });
  return planes;
}

CoordinateOptions histogram_space(const Options& choices) {
  CoordinateOptions options = space_of(choices);
  options.as_histograms = true;
  return options;
}

Trainer lmibpi_trainer(PreparedSet& prepared, const Options& choices, Views views) {
  const CoordinateOptions options = histogram_space(choices);
  Trainer trainer{&prepared.main(options)};
  auto x = std::make_shared<Matrix>(trainer.main->z());
  if (views == Views::both) {  // One histogram from the two, each with half of the mass.
    trainer.twins = &twins_of_every_sample(prepared, options);
    x->resize(x->rows(), x->cols() + trainer.twins->z().cols());
    *x << trainer.main->z() / 2, trainer.twins->z() / 2;
  }
  const auto [beta, least] = beta_and_least_cost(*x, prepared);
  trainer.grid = {{"beta", {beta}}, {"C", {2 * least, 4 * least, 8 * least, 16 * least, 48 * least}}};
  if (views == Views::privileged) trainer.grid.emplace_back("gamma", std::vector{0.1, 0.5});

  const auto twins_of =
      views == Views::privileged ? prepared.twins(options) : [](const Indices&) { return Twins(); };
  trainer.fit = [&prepared, x, twins_of, views](const Indices& rows, const std::vector<Options>& settings,
                                                bool last) {
    const Matrix samples = take(*x, rows);
    const Twins twins = twins_of(rows);
    const Matrix translation =
        twins.of.empty() ? Matrix() : fit_translation(take(samples, twins.of), twins.design.z);
    ModelPath path = one_vs_rest(take(prepared.labels(), rows), prepared.classes(), [&](const BinaryTask& task) {
      return bottleneck_path(Bottleneck(samples, twins.design.z, translation, task.y, task.weights), settings,
                             last);
    });
    for (LinearModel& model : path.models) model.weights *= views == Views::both ? 0.5 : 1;
    return path;
  };
  return trainer;
}

Method lmibpi_method(std::string name, std::string help, Requirements needs, Views views) {
  OptionList options{
      cost_option("C", "The weight of the mean hinge loss"), cost_option("beta", "The weight of |w|^2 / 2"),
      Option::choice("solver", {"joint", "falm"}, "joint is the fast solver; falm is the paper's"),
      Option::integer("m", "", 2, 1000,
                      "The rows of A: 50 for falm; at most 32 for joint, which adds them as needed")};
  if (views == Views::privileged)
    options.push_back(Option::number("gamma", "", 0, 1, "The weight of the privileged view's information"));
  const auto seconds = [](const ProblemSize& size) {
    const double samples = 1500 * std::min(size.labelled, 3000.0) + 600 * size.labelled;
    const auto columns = [&](double width) {
      return size.histograms && width <= kWidestHistogram ? width
                                                          : std::min<double>(size.labelled, kMostLogisticColumns);
    };
    return (size.classes > 2 ? size.classes : 1) *
           (0.003 + columns(size.width) * (1e-9 * samples + 8e-7 * columns(size.privileged_width)));
  };
  return tuned_method(
      {std::move(name), std::move(help), needs, options, {}, seconds},
      [views](PreparedSet& prepared, const Options& choices) { return lmibpi_trainer(prepared, choices, views); });
}

/// The paper's solver at work: the accuracy after each round, a row for each number of rows m. Empty where the
/// histograms are so wide that it would take more than seconds.
Matrix falm_accuracy_by_round(const TrainingSet& set, const Features& test, const Indices& test_labels) {
  const Indices row_counts{2, 10, 50};
  PreparedSet prepared(set);
  const CoordinateOptions options{.as_histograms = true};
  const KernelCoordinates& space = prepared.main(options);
  const Twins twins = prepared.twins(options)(all_indices(space.z().rows()));
  if (space.z().cols() * std::max<Index>(twins.design.z.cols(), 100) > 500'000) return {};
  const Matrix translation =
      twins.of.empty() ? Matrix() : fit_translation(take(space.z(), twins.of), twins.design.z);
  const BinaryTask task(prepared.labels(), 1);
  const Bottleneck problem(space.z(), twins.design.z, translation, task.y, task.weights);
  const auto [beta, least] = beta_and_least_cost(space.z(), prepared);
  const BottleneckSettings settings{8 * least, beta};
  const Matrix z = space.project(test);

  Matrix accuracies(row_counts.size(), FalmOptions().rounds);
  parallel_for(row_counts.size(), [&](std::size_t i) {
    Index round = 0;
    solve_by_falm(problem, settings,
                  {.rows = row_counts[i], .on_round = [&](const BottleneckModel& model) {
                     const Matrix scores = Hyperplane{model.direction(), model.b}(z)*Eigen::RowVector2d(-1, 1);
                     accuracies(static_cast<Index>(i), round++) = balanced_accuracy(scores, test_labels);
                   }});
  });
  return accuracies;
}

}  // namespace

std::vector<Method> lmibpi_methods() {
  Method lmibpi = lmibpi_method(
      "lmibpi", "A large-margin information bottleneck that keeps what the twins tell (Motiian et al.)",
      {.privileged = PrivilegedUse::required, .pairs = true}, Views::privileged);
  lmibpi.role = MethodRole::published;
  lmibpi.trace = {.name = "lmibpi-rounds",
                  .title = "LMIBPI, round by round",
                  .description = "The paper's solver with m rows and default settings",
                  .curve_names = {"m = 2", "m = 10", "m = 50"},
                  .accuracy_by_round = falm_accuracy_by_round};
  return {
      lmibpi, lmibpi_method("lmibpi-lb", "lmibpi without the privileged view", {}, Views::main_only),
      lmibpi_method("lmibpi-ub", "lmibpi on both views, at test time too",
                    {.privileged = PrivilegedUse::required, .pairs = true, .twins_at_test = true}, Views::both)};
}

}  // namespace lupi
