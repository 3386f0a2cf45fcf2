// The methods that read privileged features as if they were main ones.

#include "learn/methods/shared_space.h"

#include <mutex>

#include "core/error.h"
#include "learn/methods/registry.h"

namespace lupi {
namespace {

/// The labelled samples, then the unpaired ones, then the labelled samples' twins, in one space.
class Pool {
 public:
  Pool(PreparedSet& prepared, const Options& choices) : prepared_(prepared), labels_(prepared.labels()) {
    const TrainingSet& set = prepared.set();
    FeatureMatrix all = set.main.rows(prepared.labelled());
    const auto append = [&](const Features& x) {
      if (x.cols() != all.x.cols())
        fail("this method needs privileged features as wide as the main ones: {}, not {}", all.x.cols(), x.cols());
      all.x.conservativeResize(all.x.rows() + x.rows(), Eigen::NoChange);
      all.x.bottomRows(x.rows()) = x;
    };
    for (const Unpaired& collection : set.unpaired) {
      append(collection.view.x);
      labels_.insert(labels_.end(), collection.labels.begin(), collection.labels.end());
    }
    owners_.assign(labels_.size(), -1);
    for (int sample = 0; set.has_real_pairs() && sample < std::ssize(prepared.labels()); ++sample) {
      owners_.resize(owners_.size() + set.paired->twins_of[prepared.labelled()[sample]].size(), sample);
      labels_.resize(owners_.size(), prepared.labels()[sample]);
    }
    if (set.has_real_pairs()) {
      Indices twins;
      for (const int row : prepared.labelled())
        std::ranges::copy(set.paired->twins_of[row], std::back_inserter(twins));
      append(take(set.paired->view.x, twins));
    }
    space_ = std::make_unique<KernelCoordinates>(all, space_of(choices));
  }

  const KernelCoordinates& space() const { return *space_; }
  const Indices& labels() const { return labels_; }
  bool depends_on_fold() const { return prepared_.set().has_real_pairs(); }

  /// The privileged rows that go with some samples.
  Indices privileged(const Indices& samples) const {
    return indices_where(std::ssize(owners_), [&](int row) {
      return row >= std::ssize(prepared_.labels()) &&
             (owners_[row] < 0 || std::ranges::binary_search(samples, owners_[row]));
    });
  }

  /// The weights of an SVM on the privileged rows; zero if they lack either side.
  Vector source_weights(const Indices& samples, int positive, double cost) {
    const auto fit = [&]() -> Vector {
      const Indices rows = privileged(samples);
      const BinaryTask task(take(labels_, rows), positive);
      return task.has_both_sides() ? fit_svm(space_->design().rows(rows), task, cost).w
                                   : Vector::Zero(space_->z().cols());
    };
    if (depends_on_fold()) return fit();
    const std::scoped_lock lock(mutex_);
    Vector& known = sources_[{positive, cost}];
    if (known.size() == 0) known = fit();
    return known;
  }

 private:
  const PreparedSet& prepared_;
  Indices labels_;
  Indices owners_;  ///< The sample that each twin belongs to; -1 for other rows.
  std::unique_ptr<KernelCoordinates> space_;
  std::mutex mutex_;
  std::map<std::pair<int, double>, Vector> sources_;
};

Trainer combined_trainer(PreparedSet& prepared, const Options& choices) {
  const auto pool = std::make_shared<Pool>(prepared, choices);
  return {.main = &pool->space(),
          .grid = {{"C", svm_costs(prepared)}},
          .fit = [&prepared, pool](const Indices& samples, const std::vector<Options>& settings, bool) {
            Indices rows = samples;
            std::ranges::copy(pool->privileged(samples), std::back_inserter(rows));
            return svm_path(pool->space().design().rows(rows), take(pool->labels(), rows), prepared.classes(),
                            settings);
          }};
}

Trainer adaptive_trainer(PreparedSet& prepared, const Options& choices) {
  const auto pool = std::make_shared<Pool>(prepared, choices);
  std::vector<double> costs = svm_costs(prepared);
  for (double& cost : costs) cost *= 2.0 * static_cast<double>(prepared.labels().size());
  return {.main = &pool->space(),
          .grid = {{"C", costs}},
          .fit = [&prepared, pool](const Indices& rows, const std::vector<Options>& settings, bool) {
            const DesignMatrix samples = pool->space().design().rows(rows);
            return one_vs_rest(take(prepared.labels(), rows), prepared.classes(), [&](const BinaryTask& task) {
              std::map<double, Vector> sources;
              auto planes = main_hyperplanes(solve_path(settings, [&](const Options& setting) {
                const auto [source, added] = sources.try_emplace(setting.number("teacher-C"));
                if (added) source->second = pool->source_weights(rows, task.positive, source->first);
                return adaptive_problem(samples, task, setting.number("C"), source->second);
              }));
              for (std::size_t s = 0; s < planes.size(); ++s)
                planes[s].w += sources[settings[s].number("teacher-C")];
              return planes;
            });
          }};
}

}  // namespace

HingeProblem adaptive_problem(const DesignMatrix& samples, const BinaryTask& task, double cost,
                              const Vector& source_weights) {
  HingeProblem problem = svm_problem(samples, task, cost / static_cast<double>(task.y.size()));
  problem.blocks[0].penalty = 2;
  const Vector scores = samples.z * source_weights;
  for (HingeProblem::Term& term : problem.terms) term.margin -= term.of(scores);
  return problem;
}

std::vector<Method> shared_space_methods() {
  const Requirements needs{.privileged = PrivilegedUse::required, .equal_width = true};
  const OptionList cost{cost_option("C", "The weight of the hinge loss")};
  const auto seconds = [](const ProblemSize& size) {
    ProblemSize pooled = size;
    pooled.labelled += size.privileged;
    return hinge_seconds(pooled, 3);
  };
  return {tuned_method(
              {"svm-combined", "An SVM on the main and the privileged samples together", needs, cost, {}, seconds},
              combined_trainer),
          tuned_method({"svm-adaptive",
                        "An SVM drawn towards the privileged SVM's weights",
                        needs,
                        cost + OptionList{teacher_cost_option()},
                        {},
                        seconds},
                       adaptive_trainer)};
}

}  // namespace lupi
