#pragma once

#include <functional>
#include <map>
#include <memory>

#include "learn/coordinates.h"

namespace lupi {

/// The privileged view of those among some samples that have one.
struct Twins {
  DesignMatrix design{};
  Indices of{};  ///< For each row, the sample's position among those asked for.
};

/// Returns the twins of some samples. Any thread may call it.
using TwinLookup = std::function<Twins(const SampleNumbers&)>;

/// A training set, with the coordinates that its methods share. Samples are numbered among the labelled ones.
/// It computes on first use, so only one thread may call it, except where a member says otherwise.
class PreparedSet {
 public:
  /// Checks that the parts of the set fit together. Keeps a reference to it.
  explicit PreparedSet(const TrainingSet& set);

  const TrainingSet& set() const { return set_; }
  int classes() const { return set_.classes; }
  const RowNumbers& labelled() const { return labelled_; }  ///< Rows of the set.
  const ClassLabels& labels() const { return labels_; }
  const GroupNumbers& groups() const { return groups_; }

  const KernelCoordinates& main(const CoordinateOptions& options);

  /// Of the labelled samples' twins, the mean where one has several. Null if there are none, or only class
  /// attributes.
  const KernelCoordinates* twin_coordinates(const CoordinateOptions& options);

  /// The twins of some samples, derived from their labels alone if the set has class attributes.
  TwinLookup twins(const CoordinateOptions& options);

  /// All twins of some samples as a collection, under those samples' labels. Any thread may call it.
  Unpaired twin_collection(const SampleNumbers& samples) const;

 private:
  Twins attribute_twins(const KernelCoordinates& main, const SampleNumbers& samples,
                        const CoordinateOptions& options) const;

  const TrainingSet& set_;
  RowNumbers labelled_;
  ClassLabels labels_;
  GroupNumbers groups_;
  RowNumbers twin_row_;  ///< For each sample, its row of the twins' coordinates; negative if it has no twin.
  std::map<CoordinateOptions, std::unique_ptr<KernelCoordinates>> main_;
  std::map<CoordinateOptions, std::unique_ptr<KernelCoordinates>> twins_;
};

}  // namespace lupi
