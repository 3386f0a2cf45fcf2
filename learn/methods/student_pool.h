#pragma once

#include "learn/prepared_set.h"

namespace lupi {

/// The samples that a teacher labels and a student learns from: the labelled ones, and then the unlabelled ones.
class StudentPool {
 public:
  /// Larger sets are sampled down to these sizes, since ridge regression is cubic in them when features are wide.
  static constexpr std::size_t kMostLabelled = 4000;
  static constexpr std::size_t kMostUnlabelled = 4000;

  /// Keeps a reference to the set.
  StudentPool(const PreparedSet& prepared, bool with_unlabelled, std::uint64_t seed);

  const PreparedSet& prepared() const { return prepared_; }
  int classes() const { return prepared_.classes(); }

  /// The labelled samples that the pool starts with, ascending.
  const SampleNumbers& labelled() const { return members_.labelled; }
  Index unlabelled_count() const { return std::ssize(members_.rows) - std::ssize(members_.labelled); }

  // Each of these has an entry, or a row, for every member of the pool.
  const RowNumbers& rows() const { return members_.rows; }  ///< In the training set.
  const ClassLabels& labels() const { return labels_; }
  const Vector& weights() const { return weights_; }
  const Features& features() const { return features_.x; }
  const KernelCoordinates& coordinates() const { return coordinates_; }

 private:
  struct Members {
    SampleNumbers labelled;
    RowNumbers rows;
  };

  static Members draw_members(const PreparedSet& prepared, bool with_unlabelled, std::uint64_t seed);

  const PreparedSet& prepared_;
  Members members_;
  ClassLabels labels_;
  Vector weights_;
  FeatureMatrix features_;
  KernelCoordinates coordinates_;
};

}  // namespace lupi
