#include "learn/methods/paired_hinge.h"

#include "learn/methods/registry.h"

namespace lupi {
namespace {

using Settings = std::vector<Options>;

/// The same task on the samples that have twins.
BinaryTask task_of_twins(const Twins& twins, const BinaryTask& task) {
  BinaryTask own = task;
  own.y = take(task.y, twins.of);
  own.weights = take(task.weights, twins.of);
  return own;
}

HingeProblem two_svms(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost) {
  HingeProblem problem = svm_problem(samples, task, cost);
  if (twins.of.empty()) return problem;
  problem.blocks.push_back({&twins.design});
  add_hinges(problem, task_of_twins(twins, task), cost, static_cast<int>(samples.z.rows()));
  return problem;
}

Trainer svm_plus_trainer(PreparedSet& prepared, const Options& choices) {
  return paired_trainer(
      prepared, choices, {{"C*", {0.1, 10, 1000}}, {"C", {0.6, 2, 6, 20, 60}}},
      [](const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, const Settings& settings) {
        return main_hyperplanes(solve_path(settings, [&](const Options& setting) {
          return svm_plus_problem(samples, twins, task, setting.number("C"), setting.number("C*"));
        }));
      });
}

Trainer dsvm_plus_trainer(PreparedSet& prepared, const Options& choices) {
  return paired_trainer(
      prepared, choices, {{"teacher-C", {1}}, {"C*", {0.1, 10, 1000}}, {"C", {0.6, 2, 6, 20, 60}}},
      [](const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, const Settings& settings) {
        TeacherCache teacher(twins, task);
        Twins deviations{{}, twins.of};
        return main_hyperplanes(solve_path(settings, [&](const Options& setting) {
          deviations.design = DesignMatrix::with_gram(1 - teacher.margins(setting).array());
          return svm_plus_problem(samples, deviations, task, setting.number("C"), setting.number("C*"));
        }));
      });
}

Trainer margin_transfer_trainer(PreparedSet& prepared, const Options& choices) {
  return paired_trainer(
      prepared, choices, {{"teacher-C", {0.1, 1, 10}}, {"C", svm_costs(prepared)}},
      [](const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, const Settings& settings) {
        TeacherCache teacher(twins, task);
        return main_hyperplanes(solve_path(settings, [&](const Options& setting) {
          return margin_transfer_problem(samples, twins, task, setting.number("C"), teacher.margins(setting));
        }));
      });
}

Trainer svm_2k_trainer(PreparedSet& prepared, const Options& choices, bool both_views) {
  Trainer trainer = paired_trainer(
      prepared, choices, {{"D", {0.03, 0.3, 3}}, {"C", svm_costs(prepared)}},
      [=](const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, const Settings& settings) {
        const std::vector<HingeSolution> solutions = solve_path(settings, [&](const Options& setting) {
          return svm_2k_problem(samples, twins, task, setting.number("C"), setting.number("D"),
                                setting.number("epsilon"));
        });
        std::vector<Hyperplane> planes = main_hyperplanes(solutions);
        for (std::size_t s = 0; both_views && s < planes.size(); ++s)
          planes[s] = mean_of_views(planes[s], {solutions[s].weights[1], solutions[s].biases[1]});
        return planes;
      });
  if (both_views) trainer.twins = &twins_of_every_sample(prepared, space_of(choices));
  return trainer;
}

Trainer lir_trainer(PreparedSet& prepared, const Options& choices) {
  return paired_trainer(
      prepared, choices, {{"D", {0.03, 0.3, 3}}, {"C", svm_costs(prepared)}},
      [](const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, const Settings& settings) {
        return main_hyperplanes(solve_path(settings, [&](const Options& setting) {
          return lir_problem(samples, twins, task, setting.number("C"), setting.number("D"));
        }));
      });
}

}  // namespace

HingeProblem svm_plus_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                              double twin_penalty) {
  HingeProblem problem = svm_problem(samples, task, cost);
  problem.blocks[0].penalty = 2;
  if (twins.of.empty()) return problem;
  problem.blocks.push_back({&twins.design, 2 * twin_penalty});
  int slack = static_cast<int>(samples.z.rows());
  problem.linear = Vector::Zero(slack + std::ssize(twins.of));
  for (const int i : twins.of) {
    problem.linear[slack] = cost * task.weights[i];
    problem.terms[i] = {1, HingeProblem::kConstraint, i, task.y[i], slack, 1};
    problem.terms.push_back({0, HingeProblem::kConstraint, slack++, 1});
  }
  return problem;
}

HingeProblem margin_transfer_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task,
                                     double cost, const Vector& teacher_margins) {
  HingeProblem problem = svm_problem(samples, task, cost);
  for (Index t = 0; t < teacher_margins.size(); ++t)
    problem.terms[twins.of[t]].margin = std::max(teacher_margins[t], 0.1);
  return problem;
}

HingeProblem svm_2k_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                            double coupling, double epsilon) {
  HingeProblem problem = two_svms(samples, twins, task, cost);
  int twin = static_cast<int>(samples.z.rows());
  for (const int i : twins.of) {
    for (const double sign : {1.0, -1.0})
      problem.terms.push_back({-epsilon, coupling * task.weights[i], i, sign, twin, -sign});
    ++twin;
  }
  return problem;
}

HingeProblem lir_problem(const DesignMatrix& samples, const Twins& twins, const BinaryTask& task, double cost,
                         double coupling) {
  HingeProblem problem = two_svms(samples, twins, task, cost);
  int twin = static_cast<int>(samples.z.rows());
  for (const int i : twins.of)
    problem.terms.push_back({0, coupling * task.weights[i], i, -task.y[i], twin++, task.y[i]});
  return problem;
}

Vector teacher_margins(const Twins& twins, const BinaryTask& task, double cost) {
  const BinaryTask own = task_of_twins(twins, task);
  if (!own.has_both_sides()) return Vector::Ones(own.y.size());
  return own.y.cwiseProduct(fit_svm(twins.design, own, cost)(twins.design.z));
}

Trainer paired_trainer(PreparedSet& prepared, const Options& choices, decltype(Trainer::grid) grid,
                       PairedLearner learn) {
  const KernelCoordinates& space = prepared.main(space_of(choices));
  return {&space, nullptr, std::move(grid),
          [&, twins_of = prepared.twins(space_of(choices)), learn = std::move(learn)](
              const Indices& rows, const Settings& settings, bool) {
            const DesignMatrix samples = space.design().rows(rows);
            const Twins twins = twins_of(rows);
            return one_vs_rest(take(prepared.labels(), rows), prepared.classes(),
                               [&](const BinaryTask& task) { return learn(samples, twins, task, settings); });
          }};
}

std::vector<Method> paired_hinge_methods() {
  const Requirements pairs{.privileged = PrivilegedUse::required, .pairs = true};
  const Requirements bound{.privileged = PrivilegedUse::required, .pairs = true, .twins_at_test = true};
  const OptionList cost{cost_option("C", "The weight of the loss")};
  const OptionList plus = cost + OptionList{cost_option("C*", "The weight of |w*|^2")};
  const OptionList teacher{teacher_cost_option()};
  const OptionList coupled = cost + OptionList{cost_option("D", "The weight of the coupling between the views")};
  const OptionList two_k =
      coupled + OptionList{Option::number("epsilon", "0.1", 0, 1e6, "The disagreement that costs nothing")};
  const auto seconds = [](const ProblemSize& size) { return hinge_seconds(size, 300); };
  const auto svm_2k = [](bool both) {
    return [=](PreparedSet& prepared, const Options& choices) { return svm_2k_trainer(prepared, choices, both); };
  };
  return {
      tuned_method({"svm-plus", "SVM+: the twins predict the slacks", pairs, plus, {}, seconds}, svm_plus_trainer),
      tuned_method({"dsvm-plus", "svm-plus on a teacher's deviations", pairs, plus + teacher, {}, seconds},
                   dsvm_plus_trainer),
      tuned_method({"margin-transfer",
                    "An SVM that takes each sample's margin from a teacher",
                    pairs,
                    cost + teacher,
                    {},
                    [](const ProblemSize& size) { return hinge_seconds(size, 10); }},
                   margin_transfer_trainer),
      tuned_method({"svm-2k", "Two SVMs that must agree; predicts from both views", bound, two_k, {}, seconds},
                   svm_2k(true)),
      tuned_method({"svm-2k-lupi", "svm-2k, predicting from the main view", pairs, two_k, {}, seconds},
                   svm_2k(false)),
      tuned_method({"lir", "Two SVMs, the privileged one held to the smaller loss", pairs, coupled, {}, seconds},
                   lir_trainer)};
}

}  // namespace lupi
