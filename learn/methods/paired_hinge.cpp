#include "learn/methods/paired_hinge.h"

#include "learn/methods/registry.h"

namespace lupi {
namespace {

/// The same task on the samples that have twins.
BinaryTask task_of_twins(const Twins& twins, const BinaryTask& task) {
  BinaryTask own = task;
  own.y = take(task.y, twins.of);
  own.weights = take(task.weights, twins.of);
  return own;
}

/// An SVM on each view, not yet coupled.
HingeProblem two_svms(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost) {
  HingeProblem problem = svm_problem(samples, task, cost);
  if (twins.of.empty()) return problem;

  problem.blocks.push_back({.samples = &twins.design});
  add_hinges(problem, task_of_twins(twins, task), cost, static_cast<int>(samples.z.rows()));
  return problem;
}

void declare_loss_cost(OptionTable& table, std::optional<double>& cost) {
  table.number(cost, "C", kCostBounds, "The weight of the loss");
}

// SVM+, on the twins or on a teacher's deviations.

struct SvmPlusSettings {
  std::optional<double> cost{};
  std::optional<double> twin_penalty{};
  std::optional<TeacherSettings> teacher{};  ///< With one, its deviations take the place of the twins.

  void declare(OptionTable& table) {
    declare_loss_cost(table, cost);
    table.number(twin_penalty, "C*", kCostBounds, "The weight of |w*|^2");
    if (teacher) teacher->declare(table);
  }
};

std::vector<Hyperplane> learn_svm_plus(const PairedTask& data, const std::vector<SvmPlusSettings>& settings) {
  MarginTeacher teacher(data.twins, data.task);
  Twins deviations{.of = data.twins.of};  // Outside `pose`, since the problem refers to it.
  const auto pose = [&](const SvmPlusSettings& setting) {
    if (setting.teacher) deviations.design = DesignMatrix::with_gram(1 - teacher.margins(*setting.teacher).array());
    const Twins& twins = setting.teacher ? deviations : data.twins;
    return svm_plus_problem(data.samples, twins, data.task, setting.cost.value(), setting.twin_penalty.value());
  };
  return main_hyperplanes(solve_path(settings, pose));
}

Trainer<SvmPlusSettings> svm_plus_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                          const SvmPlusSettings& choices) {
  SearchGrid grid;
  if (choices.teacher) grid.push_back({"teacher-C", {1}});
  grid.push_back({"C*", {0.1, 10, 1000}});
  grid.push_back({"C", {0.6, 2, 6, 20, 60}});  // Twice a plain SVM's, since |w|^2 is not halved here.
  return paired_trainer(prepared, options, grid, learn_svm_plus);
}

// Margin transfer.

struct MarginTransferSettings {
  std::optional<double> cost{};
  TeacherSettings teacher{};

  void declare(OptionTable& table) {
    declare_loss_cost(table, cost);
    teacher.declare(table);
  }
};

std::vector<Hyperplane> learn_margin_transfer(const PairedTask& data,
                                              const std::vector<MarginTransferSettings>& settings) {
  MarginTeacher teacher(data.twins, data.task);
  const auto pose = [&](const MarginTransferSettings& setting) {
    const Vector& margins = teacher.margins(setting.teacher);
    return margin_transfer_problem(data.samples, data.twins, data.task, setting.cost.value(), margins);
  };
  return main_hyperplanes(solve_path(settings, pose));
}

Trainer<MarginTransferSettings> margin_transfer_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                                        const MarginTransferSettings& /*choices*/) {
  const SearchGrid grid{{"teacher-C", {0.1, 1, 10}}, {"C", svm_costs(prepared)}};
  return paired_trainer(prepared, options, grid, learn_margin_transfer);
}

// Two coupled SVMs: SVM-2K, and loss inequality regularisation.

struct CoupledSettings {
  std::optional<double> cost{};
  std::optional<double> coupling{};

  void declare(OptionTable& table) {
    declare_loss_cost(table, cost);
    table.number(coupling, "D", kCostBounds, "The weight of the coupling between the views");
  }
};

SearchGrid coupled_grid(const PreparedSet& prepared) { return {{"D", {0.03, 0.3, 3}}, {"C", svm_costs(prepared)}}; }

struct Svm2kSettings {
  CoupledSettings coupled{};
  double epsilon = 0.1;
  bool both_views = false;  ///< Whether the twins are read at test time too. Each method fixes it.

  void declare(OptionTable& table) {
    coupled.declare(table);
    table.number(epsilon, "epsilon", {.least = 0, .most = 1e6}, "The disagreement that costs nothing");
  }
};

std::vector<Hyperplane> learn_svm_2k(const PairedTask& data, const std::vector<Svm2kSettings>& settings) {
  const auto pose = [&](const Svm2kSettings& setting) {
    return svm_2k_problem(data.samples, data.twins, data.task, setting.coupled.cost.value(),
                          setting.coupled.coupling.value(), setting.epsilon);
  };
  const std::vector<HingeSolution> solutions = solve_path(settings, pose);

  std::vector<Hyperplane> planes = main_hyperplanes(solutions);
  for (std::size_t s = 0; s < planes.size(); ++s) {
    if (settings[s].both_views)
      planes[s] = mean_of_views(planes[s], {.w = solutions[s].weights[1], .b = solutions[s].biases[1]});
  }
  return planes;
}

Trainer<Svm2kSettings> svm_2k_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                      const Svm2kSettings& choices) {
  Trainer<Svm2kSettings> trainer = paired_trainer(prepared, options, coupled_grid(prepared), learn_svm_2k);
  if (choices.both_views) trainer.twins = prepared.twin_coordinates(options);
  return trainer;
}

std::vector<Hyperplane> learn_lir(const PairedTask& data, const std::vector<CoupledSettings>& settings) {
  const auto pose = [&](const CoupledSettings& setting) {
    return lir_problem(data.samples, data.twins, data.task, setting.cost.value(), setting.coupling.value());
  };
  return main_hyperplanes(solve_path(settings, pose));
}

Trainer<CoupledSettings> lir_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                     const CoupledSettings& /*choices*/) {
  return paired_trainer(prepared, options, coupled_grid(prepared), learn_lir);
}

/// Problems of two blocks take Newton's method, which is slower than a plain SVM's SMO.
double two_block_seconds(const ProblemSize& size) { return hinge_seconds(size, /*solves=*/300); }
double margin_transfer_seconds(const ProblemSize& size) { return hinge_seconds(size, /*solves=*/10); }

}  // namespace

HingeProblem svm_plus_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                              double twin_penalty) {
  // A block's penalty multiplies |w|^2 / 2.
  HingeProblem problem = svm_problem(samples, task, cost);
  problem.blocks[0].penalty = 2;
  if (twins.of.empty()) return problem;
  problem.blocks.push_back({.samples = &twins.design, .penalty = 2 * twin_penalty});

  // A twin's score is its sample's slack. It is charged for, and two constraints replace the sample's hinge.
  int slack = static_cast<int>(samples.z.rows());
  problem.linear = Vector::Zero(slack + std::ssize(twins.of));
  for (const int i : twins.of) {
    problem.linear[slack] = cost * task.weights[i];
    problem.terms[i] = {.margin = 1,
                        .cost = HingeProblem::kConstraint,
                        .first = i,
                        .sign = task.y[i],
                        .other = slack,
                        .other_sign = 1};
    problem.terms.push_back({.margin = 0, .cost = HingeProblem::kConstraint, .first = slack, .sign = 1});
    ++slack;
  }
  return problem;
}

HingeProblem margin_transfer_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task,
                                     double cost, const Vector& teacher_margins) {
  HingeProblem problem = svm_problem(samples, task, cost);
  for (Index t = 0; t < teacher_margins.size(); ++t)
    problem.terms[twins.of[t]].margin = std::max(teacher_margins[t], kLeastTaughtMargin);
  return problem;
}

HingeProblem svm_2k_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                            double coupling, double epsilon) {
  HingeProblem problem = two_svms(samples, twins, task, cost);
  int twin = static_cast<int>(samples.z.rows());
  for (const int i : twins.of) {
    for (const double sign : {1.0, -1.0}) {  // The two sides of the absolute value.
      problem.terms.push_back({.margin = -epsilon,
                               .cost = coupling * task.weights[i],
                               .first = i,
                               .sign = sign,
                               .other = twin,
                               .other_sign = -sign});
    }
    ++twin;
  }
  return problem;
}

HingeProblem lir_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                         double coupling) {
  HingeProblem problem = two_svms(samples, twins, task, cost);
  int twin = static_cast<int>(samples.z.rows());
  for (const int i : twins.of) {
    problem.terms.push_back({.margin = 0,
                             .cost = coupling * task.weights[i],
                             .first = i,
                             .sign = -task.y[i],
                             .other = twin,
                             .other_sign = task.y[i]});
    ++twin;
  }
  return problem;
}

const Vector& MarginTeacher::margins(const TeacherSettings& settings) {
  const auto [entry, is_new] = margins_by_cost_.try_emplace(settings.cost);
  Vector& margins = entry->second;
  if (!is_new) return margins;

  const BinaryTask own = task_of_twins(twins_, task_);
  if (own.has_both_sides()) {
    margins = own.y.cwiseProduct(fit_svm(twins_.design, own, settings.cost).scores(twins_.design.z));
  } else {
    margins = Vector::Ones(own.y.size());
  }
  return margins;
}

std::vector<Method> paired_hinge_methods() {
  return {tuned_method({.name = "svm-plus",
                        .help = "SVM+: the twins predict the slacks",
                        .needs = kNeedsPairs,
                        .seconds = two_block_seconds},
                       svm_plus_trainer),
          tuned_method({.name = "dsvm-plus",
                        .help = "svm-plus on a teacher's deviations",
                        .needs = kNeedsPairs,
                        .seconds = two_block_seconds},
                       svm_plus_trainer, {.teacher = TeacherSettings()}),
          tuned_method({.name = "margin-transfer",
                        .help = "An SVM that takes each sample's margin from a teacher",
                        .needs = kNeedsPairs,
                        .seconds = margin_transfer_seconds},
                       margin_transfer_trainer),
          tuned_method({.name = "svm-2k",
                        .help = "Two SVMs that must agree; predicts from both views",
                        .needs = kNeedsPairsAtTest,
                        .seconds = two_block_seconds},
                       svm_2k_trainer, {.both_views = true}),
          tuned_method({.name = "svm-2k-lupi",
                        .help = "svm-2k, predicting from the main view",
                        .needs = kNeedsPairs,
                        .seconds = two_block_seconds},
                       svm_2k_trainer),
          tuned_method({.name = "lir",
                        .help = "Two SVMs, the privileged one held to the smaller loss",
                        .needs = kNeedsPairs,
                        .seconds = two_block_seconds},
                       lir_trainer)};
}

}  // namespace lupi
