#include "learn/prepared_set.h"

#include "core/random.h"
#include "learn/checks.h"
#include "learn/solvers/ridge.h"

namespace lupi {
namespace {

constexpr int kNoTwin = -1;

/// Direct attribute prediction: each attribute's probability, from a ridge classifier that has not seen the sample.
Features predicted_attributes(const Matrix& z, const Features& truth) {
  constexpr double kPenalty = 0.3;
  constexpr double kLogisticGain = 4;  // Gives the logistic curve a slope of 1 at its middle.

  Matrix targets = truth.cast<double>();  // Each attribute is scaled to run from 0 to 1.
  for (auto column : targets.colwise()) {
    column.array() -= column.minCoeff();
    column /= std::max(column.maxCoeff(), 1e-300);
  }

  const Matrix held_out = Ridge(z, Vector::Ones(z.rows()), kPenalty).leave_one_out(targets);
  return (1 + (-kLogisticGain * (held_out.array() - 0.5)).exp()).inverse().cast<float>();
}

}  // namespace

PreparedSet::PreparedSet(const TrainingSet& set)
    : set_(set),
      labelled_(indices_where(std::ssize(set.labels), [&](int i) { return set.labels[i] != kUnlabelled; })),
      labels_(take(set.labels, labelled_)) {
  check_training_set(set);
  groups_ = set.groups.empty() ? labelled_ : take(set.groups, labelled_);

  int next_row = 0;
  for (const int row : labelled_) {
    const bool has_twin = set.paired && !set.paired->twins_of[row].empty();
    twin_row_.push_back(has_twin ? next_row : kNoTwin);
    if (has_twin) ++next_row;
  }
}

const KernelCoordinates& PreparedSet::main(const CoordinateOptions& options) {
  auto& coordinates = main_[options];
  if (!coordinates) coordinates = std::make_unique<KernelCoordinates>(set_.main.rows(labelled_), options);
  return *coordinates;
}

const KernelCoordinates* PreparedSet::twin_coordinates(const CoordinateOptions& options) {
  auto& coordinates = twins_[options];
  if (!coordinates && set_.paired && std::ranges::max(twin_row_) != kNoTwin) {
    std::vector<RowNumbers> lists = take(set_.paired->twins_of, labelled_);
    std::erase_if(lists, [](const RowNumbers& list) { return list.empty(); });
    const FeatureMatrix means{.x = mean_rows(set_.paired->view.x, lists), .layout = set_.paired->view.layout};
    coordinates = std::make_unique<KernelCoordinates>(means, options);
  }
  return coordinates.get();
}

TwinLookup PreparedSet::twins(const CoordinateOptions& options) {
  const KernelCoordinates* const coordinates = twin_coordinates(options);
  if (coordinates == nullptr && set_.attributes) {
    return [this, &basis = main({}), options](const SampleNumbers& samples) {
      return attribute_twins(basis, samples, options);
    };
  }

  return [this, coordinates, options](const SampleNumbers& samples) {
    Twins twins{.of = indices_where(std::ssize(samples), [&](int i) { return twin_row_[samples[i]] != kNoTwin; })};
    if (twins.of.empty()) return twins;
    const RowNumbers wanted = take(twin_row_, take(samples, twins.of));
    twins.design = options.as_histograms ? DesignMatrix{.z = take(coordinates->z(), wanted)}
                                         : coordinates->design().rows(wanted);
    return twins;
  };
}

Twins PreparedSet::attribute_twins(const KernelCoordinates& main, const SampleNumbers& samples,
                                   const CoordinateOptions& options) const {
  const ClassAttributes& attributes = set_.attributes.value();
  Twins twins;
  RowNumbers described;
  for (int i = 0; i < std::ssize(samples); ++i) {
    const auto found = std::ranges::find(attributes.labels, labels_[samples[i]]);
    if (found == attributes.labels.end()) continue;
    twins.of.push_back(i);
    described.push_back(static_cast<int>(found - attributes.labels.begin()));
  }
  if (twins.of.empty()) return twins;

  Features values = take(attributes.values, described);
  if (attributes.predicted) values = predicted_attributes(take(main.z(), take(samples, twins.of)), values);
  if (set_.placebo) {
    // These twins are made anew for each fold, so placebo_of could not shuffle them.
    Random random(labelled_.size() + groups_[samples[0]]);
    RowNumbers order = all_indices(values.rows());
    random.shuffle(order);
    values = take(values, order);
  }

  const FeatureKind kind =
      options.as_histograms && values.minCoeff() >= 0 ? FeatureKind::histogram : FeatureKind::coordinates;
  twins.design =
      KernelCoordinates({.x = values, .layout = {{.kind = kind, .width = values.cols()}}}, options).design();
  return twins;
}

Unpaired PreparedSet::twin_collection(const SampleNumbers& samples) const {
  if (!set_.paired) return {};
  std::map<int, int> label_of;  // Several samples of one item share its twins.
  for (const int sample : samples) {
    for (const int twin : set_.paired->twins_of[labelled_[sample]]) label_of[twin] = labels_[sample];
  }

  RowNumbers twins;
  ClassLabels labels;
  for (const auto& [twin, label] : label_of) {
    twins.push_back(twin);
    labels.push_back(label);
  }
  return {.view = set_.paired->view.rows(twins), .labels = labels};
}

}  // namespace lupi
