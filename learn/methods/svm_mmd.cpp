// Error matching: a classifier whose errors are distributed like a teacher's. MmdObjective states the problem.

#include <mutex>

#include "learn/methods/binary.h"
#include "learn/methods/registry.h"
#include "learn/solvers/divergence.h"

namespace lupi {
namespace {

struct MmdSettings {
  std::optional<double> cost{};
  TeacherSettings teacher{};
  DivergenceOptions divergence{};

  void declare(OptionTable& table) {
    table.number(cost, "C", kCostBounds, "The weight of the divergence");
    teacher.declare(table);
    if (divergence.kind == DivergenceOptions::Kind::kl) return;  // It has no kernel.

    table.choice(divergence.kind, "mmd-kernel", {"gaussian", "laplacian", "polynomial"},
                 "The kernel on deviations");
    table.number(divergence.width, "width", {.least = 1e-3, .most = 1e6}, "Its width");
  }

  bool differs_only_in_cost(const MmdSettings& other) const {
    return teacher.cost == other.teacher.cost && divergence == other.divergence;
  }
};

/// A privileged source in coordinates of its own.
struct PrivilegedSamples {
  DesignMatrix design;
  ClassLabels labels;
};

PrivilegedSamples privileged_samples(const Unpaired& collection, const CoordinateOptions& options) {
  if (collection.labels.empty()) return {};
  return {.design = KernelCoordinates(collection.view, options).design(), .labels = collection.labels};
}

/// Adds the deviations 1 - y f* of an SVM on a privileged source, unless the source lacks either side.
void add_teacher(const PrivilegedSamples& source, int positive, double cost, std::vector<Teacher>& teachers) {
  const BinaryTask task(source.labels, positive);
  if (!task.has_both_sides()) return;

  const Vector scores = fit_svm(source.design, task, cost).scores(source.design.z);
  teachers.push_back({.deviations = {.values = 1 - task.y.array() * scores.array(),
                                     .weights = task.weights / task.weights.sum()}});
}

class MmdLearner {
 public:
  MmdLearner(PreparedSet& prepared, const CoordinateOptions& options)
      : prepared_(prepared), options_(options), main_(prepared.main(options)) {
    const TrainingSet& set = prepared.set();
    if (set.placebo) return;  // Shuffled labels would leave no usable teacher.
    for (const Unpaired& collection : set.unpaired) unpaired_.push_back(privileged_samples(collection, options));

    if (set.paired && set.paired->improvised) return;  // Those twins are rows of an unpaired source.
    const auto several = [](const RowNumbers& twins) { return twins.size() > 1; };
    has_several_twins_ = set.paired && std::ranges::any_of(set.paired->twins_of, several);
    if (!has_several_twins_) single_twins_ = prepared.twins(options);
  }

  const KernelCoordinates& main() const { return main_; }

  ModelPath fit(const SampleNumbers& samples, const std::vector<MmdSettings>& settings) {
    const ClassLabels labels = take(prepared_.labels(), samples);
    const PrivilegedSamples twins = twins_of(samples, labels);
    const Matrix z = take(main_.z(), samples);
    return one_vs_rest(labels, prepared_.classes(),
                       [&](const BinaryTask& task) { return learn(z, twins, task, settings); });
  }

 private:
  std::vector<Hyperplane> learn(const Matrix& z, const PrivilegedSamples& twins, const BinaryTask& task,
                                const std::vector<MmdSettings>& settings) {
    constexpr LbfgsOptions kSolver{.max_iterations = 1000, .tolerance = 1e-4};

    // The paper has no bias, and a free one drifts when C is small: the boundary passes between the class means.
    const RowVector middle =
        options_.literal ? RowVector::Zero(z.cols()) : RowVector(task.weights.transpose() * z / task.weights.sum());
    const Matrix centred = z.rowwise() - middle;

    std::vector<Hyperplane> planes;
    std::optional<MmdObjective> objective;
    Vector w;
    for (std::size_t s = 0; s < settings.size(); ++s) {
      const MmdSettings& setting = settings[s];
      const bool warm_start = s > 0 && setting.differs_only_in_cost(settings[s - 1]);
      if (!warm_start) {
        objective.emplace(centred, Vector::Ones(z.rows()), task.y, task.weights,
                          teachers(twins, task.positive, setting.teacher.cost), setting.divergence);
        w.setZero(z.cols());
      }
      const Summary summary = objective->minimise(w, setting.cost.value(), kSolver);
      planes.push_back({.w = w, .b = -middle.dot(w), .converged = summary.converged()});
    }
    return planes;
  }

  /// Where a sample has several twins, each counts as a sample of the teacher's.
  PrivilegedSamples twins_of(const SampleNumbers& samples, const ClassLabels& labels) const {
    if (has_several_twins_) return privileged_samples(prepared_.twin_collection(samples), options_);
    if (!single_twins_) return {};
    Twins twins = single_twins_(samples);
    return {.design = std::move(twins.design), .labels = take(labels, twins.of)};
  }

  /// These are the same in every fold, so each is fitted once.
  std::vector<Teacher> unpaired_teachers(int positive, double cost) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = known_teachers_.try_emplace({positive, cost});
    if (is_new) {
      for (const PrivilegedSamples& source : unpaired_) add_teacher(source, positive, cost, entry->second);
    }
    return entry->second;
  }

  /// Every source weighs the same. With none, the target is d* = {0}: every sample on its margin.
  std::vector<Teacher> teachers(const PrivilegedSamples& twins, int positive, double cost) {
    std::vector<Teacher> all = unpaired_teachers(positive, cost);
    add_teacher(twins, positive, cost, all);
    if (all.empty()) all.push_back({.deviations = Distribution::uniform(Vector::Zero(1))});
    for (Teacher& teacher : all) teacher.weight = 1 / static_cast<double>(all.size());
    return all;
  }

  const PreparedSet& prepared_;
  CoordinateOptions options_;
  const KernelCoordinates& main_;
  std::vector<PrivilegedSamples> unpaired_;
  bool has_several_twins_ = false;
  TwinLookup single_twins_;
  std::mutex mutex_;
  std::map<std::pair<int, double>, std::vector<Teacher>> known_teachers_;  ///< By positive class and C.
};

Trainer<MmdSettings> mmd_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                 const MmdSettings& choices) {
  // A wide Gaussian kernel is nearly flat, so its divergence is small and needs a larger C.
  const bool gaussian = choices.divergence.kind == DivergenceOptions::Kind::gaussian;
  const auto costs = gaussian ? std::vector{1e2, 1e3, 1e4, 1e5, 1e6} : std::vector{1e0, 1e1, 1e2, 1e3, 1e4};

  const auto learner = std::make_shared<MmdLearner>(prepared, options);
  const auto fit = [learner](const SampleNumbers& samples, const std::vector<MmdSettings>& settings, FitPurpose) {
    return learner->fit(samples, settings);
  };
  return {.main = &learner->main(), .grid = {{"C", costs}}, .fit = fit};
}

double mmd_seconds(const ProblemSize& size) { return hinge_seconds(size, /*solves=*/20); }

}  // namespace

std::vector<Method> mmd_methods() {
  return {
      tuned_method(
          {.name = "svm-mmd",
           .help = "Matches the distribution of its errors to a privileged teacher's (Sharmanska and Quadrianto)",
           .needs = {.privileged = PrivilegedUse::required},
           .seconds = mmd_seconds,
           .role = MethodRole::published},
          mmd_trainer),
      tuned_method({.name = "svm-kl",
                    .help = "svm-mmd with the KL divergence between two normal distributions",
                    .needs = {.privileged = PrivilegedUse::required},
                    .seconds = mmd_seconds},
                   mmd_trainer, {.divergence = {.kind = DivergenceOptions::Kind::kl}})};
}

}  // namespace lupi
