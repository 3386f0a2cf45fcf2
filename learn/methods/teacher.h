#pragma once

#include "learn/methods/guide.h"
#include "learn/methods/transfer.h"

namespace lupi {

/// What a teacher may read besides the labelled samples' main view, where the training set has it.
struct TeacherInputs {
  bool twins = false;  ///< A teacher network and class texts too.
  bool unpaired = false;
  bool unlabelled = true;
  double private_weight = 0.5;  ///< DomainTransfer's rho.
};

/// What a teacher has made of a pool. The matrices have a row for each member and a column for each class.
struct TeacherOutput {
  Matrix targets{};              ///< The true or soft labels, less `prior_scores`.
  std::optional<Model> prior{};  ///< A classifier transferred from unpaired sources, which the student corrects.
  Matrix prior_scores{};         ///< Zero without a prior.
  double twin_weight = 0;        ///< From 0 to 1.
  double source_weight = 0;      ///< Of the most trusted unpaired source, from 0 to 1.
  Guide::Weights guide_weights{};
};

/// Labels a pool: makes a first guess from the labelled samples, in every view that it may read, and refines that
/// by self-training. What does not depend on which labels are visible is factorised once.
class PoolTeacher {
 public:
  /// Keeps a reference to the pool.
  PoolTeacher(const StudentPool& pool, const TeacherInputs& inputs);

  /// Teaches without the labels of the `hidden` samples, which must be ascending. Any thread may call it.
  TeacherOutput teach(const SampleNumbers& hidden) const;

 private:
  /// The privileged view of those members that have a twin.
  struct TwinView {
    Indices members;  ///< Positions in the pool, ascending.
    Matrix z;
    Ridge smoother;
  };

  static std::optional<TwinView> twin_view_of(const StudentPool& pool);

  /// Mixes the twins' own first guess into `guess`, and returns the weight that they earned.
  double mix_in_twins(const ClassLabels& labels, double main_evidence, Matrix& guess) const;

  const StudentPool& pool_;
  Ridge main_smoother_;
  std::optional<DomainTransfer> transfer_;
  std::optional<TwinView> twins_;
  std::optional<Guide> guide_;
};

}  // namespace lupi
