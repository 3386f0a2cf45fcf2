#include <mutex>

#include "learn/methods/binary.h"
#include "learn/methods/registry.h"
#include "learn/solvers/divergence.h"

namespace lupi {
namespace {

/// A privileged source in coordinates.
struct TeachingSet {
  DesignMatrix samples;
  Indices labels;
};

/// The deviations 1 - y f* of an SVM on a privileged source; none if it lacks either side.
std::optional<Distribution> teacher_deviations(const TeachingSet& source, int positive, double cost) {
  const BinaryTask task(source.labels, positive);
  if (!task.has_both_sides()) return std::nullopt;
  const Vector scores = fit_svm(source.samples, task, cost)(source.samples.z);
  return Distribution{1 - task.y.array() * scores.array(), task.weights / task.weights.sum()};
}

DivergenceOptions divergence_of(const Options& setting) {
  using Kind = DivergenceOptions::Kind;
  if (!setting.declares("mmd-kernel")) return {Kind::kl};
  const std::string& name = setting.text("mmd-kernel");
  return {name == "gaussian"    ? Kind::gaussian
          : name == "laplacian" ? Kind::laplacian
                                : Kind::polynomial,
          setting.number("width")};
}

class MmdLearner {
 public:
  MmdLearner(PreparedSet& prepared, const Options& choices)
      : prepared_(prepared), options_(space_of(choices)), space_(prepared.main(options_)) {
    if (prepared.set().placebo) return;  // Shuffled labels would leave no usable teacher.
    for (const Unpaired& collection : prepared.set().unpaired) {
      if (!collection.labels.empty())
        unpaired_.push_back({KernelCoordinates(collection.view, options_).design(), collection.labels});
    }
    const auto& paired = prepared.set().paired;
    if (paired && paired->improvised) return;
    several_twins_ =
        paired && std::ranges::any_of(paired->twins_of, [](const Indices& twins) { return twins.size() > 1; });
    if (!several_twins_) twins_ = prepared.twins(options_);
  }

  const KernelCoordinates& space() const { return space_; }

  ModelPath fit(const Indices& rows, const std::vector<Options>& settings) {
    const Indices labels = take(prepared_.labels(), rows);
    const TeachingSet twins = twins_of(rows, labels);
    const Matrix z = take(space_.z(), rows);
    return one_vs_rest(labels, prepared_.classes(), [&](const BinaryTask& task) {
      // The paper has no bias, and a free one drifts when C is small: the boundary passes between the class means.
      const RowVector middle = options_.literal ? RowVector::Zero(z.cols())
                                                : RowVector(task.weights.transpose() * z / task.weights.sum());
      const Matrix centred = z.rowwise() - middle;
      std::vector<Hyperplane> planes;
      std::optional<MmdObjective> objective;
      Options shared;
      Vector w;
      for (const Options& setting : settings) {
        Options others = setting;
        others.clear("C");
        if (!objective || shared != others) {
          shared = others;
          objective.emplace(centred, Vector::Ones(z.rows()), task.y, task.weights,
                            teachers(twins, task.positive, setting.number("teacher-C")), divergence_of(setting));
          w.setZero(z.cols());
        }
        const Summary summary =
            objective->minimise(w, setting.number("C"), {.max_iterations = 1000, .tolerance = 1e-4});
        planes.emplace_back(w, -middle.dot(w), summary.converged());
      }
      return planes;
    });
  }

 private:
  TeachingSet twins_of(const Indices& rows, const Indices& labels) const {
    if (twins_) {
      Twins twins = twins_(rows);
      return {std::move(twins.design), take(labels, twins.of)};
    }
    const Unpaired all = several_twins_ ? prepared_.twin_collection(rows) : Unpaired();
    return all.labels.empty() ? TeachingSet()
                              : TeachingSet{KernelCoordinates(all.view, options_).design(), all.labels};
  }

  /// Every source weighs the same. With none, the target is d* = {0}: every sample on its margin.
  std::vector<Teacher> teachers(const TeachingSet& twins, int positive, double cost) {
    std::vector<Teacher> all;
    {
      // The unpaired teachers do not depend on the fold.
      const std::scoped_lock lock(mutex_);
      const auto [known, added] = known_.try_emplace({positive, cost});
      for (std::size_t i = 0; added && i < unpaired_.size(); ++i) {
        if (const auto deviations = teacher_deviations(unpaired_[i], positive, cost))
          known->second.push_back({*deviations});
      }
      all = known->second;
    }
    if (const auto deviations = teacher_deviations(twins, positive, cost)) all.push_back({*deviations});
    if (all.empty()) all.push_back({Distribution::uniform(Vector::Zero(1))});
    for (Teacher& teacher : all) teacher.weight = 1 / static_cast<double>(all.size());
    return all;
  }

  const PreparedSet& prepared_;
  CoordinateOptions options_;
  const KernelCoordinates& space_;
  std::vector<TeachingSet> unpaired_;
  bool several_twins_ = false;
  std::function<Twins(const Indices&)> twins_;
  std::mutex mutex_;
  std::map<std::pair<int, double>, std::vector<Teacher>> known_;
};

Trainer mmd_trainer(PreparedSet& prepared, const Options& choices) {
  const auto learner = std::make_shared<MmdLearner>(prepared, choices);
  const bool gaussian = choices.declares("mmd-kernel") && choices.text("mmd-kernel") == "gaussian";
  return {.main = &learner->space(),
          .grid = {{"C", gaussian ? std::vector{1e2, 1e3, 1e4, 1e5, 1e6} : std::vector{1e0, 1e1, 1e2, 1e3, 1e4}}},
          .fit = [learner](const Indices& rows, const std::vector<Options>& settings, bool) {
            return learner->fit(rows, settings);
          }};
}

}  // namespace

std::vector<Method> mmd_methods() {
  const OptionList shared{cost_option("C", "The weight of the divergence"), teacher_cost_option()};
  const OptionList kernel{
      Option::choice("mmd-kernel", {"gaussian", "laplacian", "polynomial"}, "The kernel on deviations"),
      Option::number("width", "10", 1e-3, 1e6, "Its width")};
  const auto seconds = [](const ProblemSize& size) { return hinge_seconds(size, 20); };
  return {
      tuned_method({"svm-mmd",
                    "Matches the distribution of its errors to a privileged teacher's (Sharmanska and Quadrianto)",
                    {.privileged = PrivilegedUse::required},
                    shared + kernel,
                    {},
                    seconds,
                    MethodRole::published},
                   mmd_trainer),
      tuned_method({"svm-kl",
                    "svm-mmd with the KL divergence between two normal distributions",
                    {.privileged = PrivilegedUse::required},
                    shared,
                    {},
                    seconds},
                   mmd_trainer)};
}

}  // namespace lupi
