#include "learn/methods/student_pool.h"

#include "core/random.h"
#include "learn/metrics.h"
#include "learn/splits.h"

namespace lupi {
namespace {

/// Unlabelled samples weigh 1. Labelled ones weigh more on average, and their classes weigh the same.
Vector pool_weights(const ClassLabels& labels, int classes) {
  constexpr double kLabelledWeight = 3;  // A true label is worth more than a teacher's guess.
  const Vector labelled_weights = kLabelledWeight * balancing_weights(labels, classes);
  return labelled_weights.unaryExpr([](double weight) { return weight > 0 ? weight : 1; });
}

}  // namespace

StudentPool::StudentPool(const PreparedSet& prepared, bool with_unlabelled, std::uint64_t seed)
    : prepared_(prepared),
      members_(draw_members(prepared, with_unlabelled, seed)),
      labels_(take(prepared.set().labels, members_.rows)),
      weights_(pool_weights(labels_, prepared.classes())),
      features_(prepared.set().main.rows(members_.rows)),
      coordinates_(features_, CoordinateOptions()) {}

StudentPool::Members StudentPool::draw_members(const PreparedSet& prepared, bool with_unlabelled,
                                               std::uint64_t seed) {
  constexpr std::uint64_t kPoolStream = 11;  // Keeps these draws apart from others with the same seed.
  Random random(seed, kPoolStream);
  const SampleNumbers labelled = sample_evenly(prepared.labels(), kMostLabelled, random);
  RowNumbers rows = take(prepared.labelled(), labelled);

  if (with_unlabelled) {
    const ClassLabels& labels = prepared.set().labels;
    const RowNumbers all = indices_where(std::ssize(labels), [&](int row) { return labels[row] == kUnlabelled; });
    RowNumbers drawn = random.sample(all, kMostUnlabelled);
    std::ranges::sort(drawn);
    rows.insert(rows.end(), drawn.begin(), drawn.end());
  }
  return {.labelled = labelled, .rows = rows};
}

}  // namespace lupi
