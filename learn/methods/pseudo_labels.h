#pragma once

#include "learn/solvers/ridge.h"

namespace lupi {

/// One view of a pool of samples. It may lack some of them.
struct PoolView {
  const Ridge* smoother = nullptr;  ///< On the samples that it has.
  Indices rows;                     ///< Which those are.
  double weight = 1;
};

struct SelfTrainingOptions {
  double anchor_weight = 1;         ///< How much of the first guess each round adds.
  Vector likely_proportions{};      ///< If given, these class proportions are tried too, beside equal ones.
  bool trusts_proportions = false;  ///< Otherwise equal ones are preferred, unless they fit clearly worse.
};

/// Soft labels for the unlabelled samples of a pool, by self-training.
///
/// In each round every view predicts each sample from all the others' current labels, so that no sample confirms
/// its own. The views' mean, held near the first guess, is sharpened and drawn towards equal class proportions. The
/// pool's true proportions are unknown, so this is done with a strong pull and with a weak one, and the two results
/// are blended by how well the views can predict them.
///
/// `labels` has kUnlabelled for the samples to label. `first_guess` has scores for every sample.
Matrix pseudo_labels(const std::vector<PoolView>& views, const ClassLabels& labels, const Matrix& first_guess,
                     const SelfTrainingOptions& options = {});

/// Scores with each row centred, and a spread of 1.
Matrix standard_scores(const Matrix& scores);

/// For each column, the correlation between the two matrices.
RowVector column_correlations(const Matrix& first, const Matrix& second);

}  // namespace lupi
