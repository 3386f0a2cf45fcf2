// The methods that read privileged features as if they were main ones.

#include "learn/methods/shared_space.h"

#include <mutex>

#include "learn/methods/registry.h"

namespace lupi {
namespace {

/// The labelled samples, then the unpaired ones, then the labelled samples' twins, in one set of coordinates.
class PooledViews {
 public:
  PooledViews(const PreparedSet& prepared, const CoordinateOptions& options)
      : prepared_(prepared), labels_(prepared.labels()) {
    const TrainingSet& set = prepared.set();
    FeatureMatrix all = set.main.rows(prepared.labelled());
    for (const Unpaired& collection : set.unpaired) {
      append_rows(all.x, collection.view.x);
      labels_.insert(labels_.end(), collection.labels.begin(), collection.labels.end());
    }
    owners_.assign(labels_.size(), kNoOwner);

    if (set.has_real_pairs()) {
      RowNumbers twins;
      for (int sample = 0; sample < std::ssize(prepared.labels()); ++sample) {
        for (const int twin : set.paired->twins_of[prepared.labelled()[sample]]) {
          twins.push_back(twin);
          owners_.push_back(sample);
          labels_.push_back(prepared.labels()[sample]);
        }
      }
      append_rows(all.x, take(set.paired->view.x, twins));
    }
    coordinates_ = std::make_unique<KernelCoordinates>(all, options);
  }

  const KernelCoordinates& coordinates() const { return *coordinates_; }
  const ClassLabels& labels() const { return labels_; }

  /// The privileged rows that a fit to some samples may read: every unpaired one, and those samples' twins.
  RowNumbers privileged_rows(const SampleNumbers& samples) const {
    return indices_where(std::ssize(owners_), [&](int row) {
      if (row < std::ssize(prepared_.labels())) return false;
      return owners_[row] == kNoOwner || std::ranges::binary_search(samples, owners_[row]);
    });
  }

  /// The weights of an SVM on those rows; zero if they lack either side. Any thread may call it.
  Vector source_weights(const SampleNumbers& samples, int positive, double cost) {
    if (prepared_.set().has_real_pairs()) return fit_source(samples, positive, cost);

    // Without twins, the rows are the same in every fold.
    const std::scoped_lock lock(mutex_);
    Vector& known = known_sources_[{positive, cost}];
    if (known.size() == 0) known = fit_source(samples, positive, cost);
    return known;
  }

 private:
  static constexpr int kNoOwner = -1;

  static void append_rows(Features& to, const Features& rows) {
    if (rows.rows() == 0) return;
    to.conservativeResize(to.rows() + rows.rows(), Eigen::NoChange);
    to.bottomRows(rows.rows()) = rows;
  }

  Vector fit_source(const SampleNumbers& samples, int positive, double cost) const {
    const RowNumbers rows = privileged_rows(samples);
    const BinaryTask task(take(labels_, rows), positive);
    if (!task.has_both_sides()) return Vector::Zero(coordinates_->z().cols());
    return fit_svm(coordinates_->design().rows(rows), task, cost).w;
  }

  const PreparedSet& prepared_;
  ClassLabels labels_;
  SampleNumbers owners_;  ///< For each row that is a twin, the sample that it belongs to.
  std::unique_ptr<KernelCoordinates> coordinates_;
  std::mutex mutex_;
  std::map<std::pair<int, double>, Vector> known_sources_;  ///< By positive class and C.
};

Trainer<SvmSettings> combined_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                      const SvmSettings& /*choices*/) {
  const auto pooled = std::make_shared<PooledViews>(prepared, options);
  const auto fit = [&prepared, pooled](const SampleNumbers& samples, const std::vector<SvmSettings>& settings,
                                       FitPurpose) {
    RowNumbers rows = samples;
    std::ranges::copy(pooled->privileged_rows(samples), std::back_inserter(rows));
    return svm_path(pooled->coordinates().design().rows(rows), take(pooled->labels(), rows), prepared.classes(),
                    settings);
  };
  return {.main = &pooled->coordinates(), .grid = {{"C", svm_costs(prepared)}}, .fit = fit};
}

struct AdaptiveSettings {
  SvmSettings svm{};
  TeacherSettings teacher{};

  void declare(OptionTable& table) {
    svm.declare(table);
    teacher.declare(table);
  }
};

std::vector<Hyperplane> learn_adaptive(PooledViews& pooled, const SampleNumbers& samples,
                                       const DesignMatrix& design, const BinaryTask& task,
                                       const std::vector<AdaptiveSettings>& settings) {
  std::map<double, Vector> source_by_cost;
  for (const AdaptiveSettings& setting : settings) {
    const double cost = setting.teacher.cost;
    if (!source_by_cost.contains(cost)) source_by_cost[cost] = pooled.source_weights(samples, task.positive, cost);
  }

  const auto pose = [&](const AdaptiveSettings& setting) {
    return adaptive_problem(design, task, setting.svm.cost.value(), source_by_cost.at(setting.teacher.cost));
  };
  std::vector<Hyperplane> planes = main_hyperplanes(solve_path(settings, pose));

  // The problem's variable is w - w_source.
  for (std::size_t s = 0; s < planes.size(); ++s) planes[s].w += source_by_cost.at(settings[s].teacher.cost);
  return planes;
}

Trainer<AdaptiveSettings> adaptive_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                           const AdaptiveSettings& /*choices*/) {
  // A plain SVM's grid, for an objective that has |w|^2 in place of its half and the mean loss in place of the sum.
  std::vector<double> costs = svm_costs(prepared);
  for (double& cost : costs) cost *= 2.0 * static_cast<double>(prepared.labels().size());

  const auto pooled = std::make_shared<PooledViews>(prepared, options);
  const auto fit = [&prepared, pooled](const SampleNumbers& samples, const std::vector<AdaptiveSettings>& settings,
                                       FitPurpose) {
    const DesignMatrix design = pooled->coordinates().design().rows(samples);
    return one_vs_rest(take(prepared.labels(), samples), prepared.classes(), [&](const BinaryTask& task) {
      return learn_adaptive(*pooled, samples, design, task, settings);
    });
  };
  return {.main = &pooled->coordinates(), .grid = {{"C", costs}}, .fit = fit};
}

double pooled_seconds(const ProblemSize& size) {
  ProblemSize pooled = size;
  pooled.labelled += size.privileged;
  return hinge_seconds(pooled, /*solves=*/3);
}

}  // namespace

HingeProblem adaptive_problem(const DesignMatrix& samples, const BinaryTask& task, double cost,
                              const Vector& source_weights) {
  HingeProblem problem = svm_problem(samples, task, cost / static_cast<double>(task.y.size()));
  problem.blocks[0].penalty = 2;

  // What the source's weights already give of a margin, v need not.
  const Vector scores = samples.z * source_weights;
  for (HingeProblem::Term& term : problem.terms) term.margin -= term.of(scores);
  return problem;
}

std::vector<Method> shared_space_methods() {
  const Requirements needs{.privileged = PrivilegedUse::required, .equal_width = true};
  return {tuned_method({.name = "svm-combined",
                        .help = "An SVM on the main and the privileged samples together",
                        .needs = needs,
                        .seconds = pooled_seconds},
                       combined_trainer),
          tuned_method({.name = "svm-adaptive",
                        .help = "An SVM drawn towards the privileged SVM's weights",
                        .needs = needs,
                        .seconds = pooled_seconds},
                       adaptive_trainer)};
}

}  // namespace lupi
