#include "learn/prepared_set.h"

#include "core/random.h"
#include "learn/checks.h"
#include "learn/solvers/ridge.h"

namespace lupi {
namespace {

/// Direct attribute prediction: each attribute's probability, from a ridge classifier that has not seen the sample.
Features predicted_attributes(const Matrix& z, const Features& truth) {
  Matrix shares = truth.cast<double>();
  for (auto column : shares.colwise()) {
    column.array() -= column.minCoeff();
    column /= std::max(column.maxCoeff(), 1e-300);
  }
  const Matrix held_out = Ridge(z, Vector::Ones(z.rows()), 0.3).leave_one_out(shares);
  return (1 + (-4 * (held_out.array() - 0.5)).exp()).inverse().cast<float>();
}

}  // namespace

PreparedSet::PreparedSet(const TrainingSet& set)
    : set_(set),
      labelled_(indices_where(std::ssize(set.labels), [&](int i) { return set.labels[i] != kUnlabelled; })),
      labels_(take(set.labels, labelled_)) {
  check_training_set(set);
  groups_ = set.groups.empty() ? labelled_ : take(set.groups, labelled_);
  int count = 0;
  for (const int row : labelled_)
    twin_row_.push_back(set.paired && !set.paired->twins_of[row].empty() ? count++ : -1);
}

const KernelCoordinates& PreparedSet::main(const CoordinateOptions& options) {
  auto& space = main_[options];
  if (!space) space = std::make_unique<KernelCoordinates>(set_.main.rows(labelled_), options);
  return *space;
}

const KernelCoordinates* PreparedSet::twin_coordinates(const CoordinateOptions& options) {
  auto& space = twins_[options];
  if (!space && set_.paired && std::ranges::max(twin_row_) >= 0) {
    std::vector<Indices> lists = take(set_.paired->twins_of, labelled_);
    std::erase_if(lists, [](const Indices& list) { return list.empty(); });
    space = std::make_unique<KernelCoordinates>(
        FeatureMatrix{mean_rows(set_.paired->view.x, lists), set_.paired->view.layout}, options);
  }
  return space.get();
}

std::function<Twins(const Indices&)> PreparedSet::twins(const CoordinateOptions& options) {
  const KernelCoordinates* const space = twin_coordinates(options);
  if (space == nullptr && set_.attributes) {
    return
        [this, &basis = main({}), options](const Indices& rows) { return attribute_twins(basis, rows, options); };
  }
  return [this, space, options](const Indices& rows) {
    Twins twins{{}, indices_where(std::ssize(rows), [&](int i) { return twin_row_[rows[i]] >= 0; })};
    if (twins.of.empty()) return twins;
    const Indices wanted = take(twin_row_, take(rows, twins.of));
    twins.design = options.as_histograms ? DesignMatrix{take(space->z(), wanted)} : space->design().rows(wanted);
    return twins;
  };
}

Twins PreparedSet::attribute_twins(const KernelCoordinates& main, const Indices& rows,
                                   const CoordinateOptions& options) const {
  const ClassAttributes& attributes = set_.attributes.value();
  Twins twins;
  Indices described;
  for (int i = 0; i < std::ssize(rows); ++i) {
    const auto found = std::ranges::find(attributes.labels, labels_[rows[i]]);
    if (found == attributes.labels.end()) continue;
    twins.of.push_back(i);
    described.push_back(static_cast<int>(found - attributes.labels.begin()));
  }
  if (twins.of.empty()) return twins;
  Features values = take(attributes.values, described);
  if (attributes.predicted) values = predicted_attributes(take(main.z(), take(rows, twins.of)), values);
  if (set_.placebo)
    values = take(values, Random(labelled_.size() + groups_[rows[0]]).sample(all_indices(values.rows()), SIZE_MAX));
  const FeatureKind kind =
      options.as_histograms && values.minCoeff() >= 0 ? FeatureKind::histogram : FeatureKind::coordinates;
  twins.design = KernelCoordinates({values, {{kind, values.cols()}}}, options).design();
  return twins;
}

Unpaired PreparedSet::twin_collection(const Indices& rows) const {
  if (!set_.paired) return {};
  std::map<int, int> label_of;  // Several samples of one item share its twins.
  for (const int row : rows) {
    for (const int twin : set_.paired->twins_of[labelled_[row]]) label_of[twin] = labels_[row];
  }
  Indices twins;
  Indices labels;
  for (const auto& [twin, label] : label_of) {
    twins.push_back(twin);
    labels.push_back(label);
  }
  return {set_.paired->view.rows(twins), labels};
}

}  // namespace lupi
