#pragma once

#include "learn/methods/first_guess.h"
#include "learn/methods/pseudo_labels.h"
#include "learn/methods/student_pool.h"

namespace lupi {

/// What a teacher network and the classes' texts add to the labelling of a pool. See docs/teacher.md.
class Guide {
 public:
  /// The weights that they earned, from 0 to 1.
  struct Weights {
    double network = 0;
    double names = 0;
    bool names_find_every_class = false;  ///< Of those that have labels, in most of its samples.
  };

  /// The pool's set must have a teacher or class texts. Keeps a reference to the pool.
  Guide(const StudentPool& pool, const Ridge& main_smoother);

  /// Mixes the network's own first guess, and then the names', into `guess`, and adds the network to the `views`.
  /// `labels` has only the labels that may be read. Any thread may call it.
  Weights mix_in(const ClassLabels& labels, FirstGuess& guess, std::vector<PoolView>& views) const;

  SelfTrainingOptions self_training_options(const Weights& weights) const;

 private:
  double mix_in_network(const ClassLabels& labels, FirstGuess& guess) const;
  double mix_in_names(const ClassLabels& labels, Matrix& guess) const;
  bool names_find_every_class(const ClassLabels& labels) const;
  void add_network_view(double weight, std::vector<PoolView>& views) const;

  const StudentPool& pool_;
  Matrix network_z_;
  std::optional<Ridge> network_smoother_;
  Matrix name_scores_;
  Vector proportions_by_name_;  ///< Among the unlabelled samples.
  Matrix labels_by_name_;       ///< Soft labels from self-training on the names alone.
};

}  // namespace lupi
