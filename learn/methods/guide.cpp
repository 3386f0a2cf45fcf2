#include "learn/methods/guide.h"

#include "learn/methods/class_names.h"
#include "learn/metrics.h"

namespace lupi {
namespace {

/// Before the labels say otherwise, a teacher counts three times as much as all other views together.
constexpr double kTeacherOdds = 3;

/// Names that are always right count as much as this many labels a class.
constexpr double kLabelsThatNamesAreWorth = 4;

/// Names that must stand in for some class's labels get at least this weight in the others, to keep one scale.
constexpr double kLeastWeightOfNeededNames = 0.5;

/// A good view finds the classes better when self-training holds it only loosely to the first guess.
constexpr double kGuidedAnchorWeight = 0.4;

double fraction_of_odds(double odds) { return odds / (1 + odds); }

}  // namespace

Guide::Guide(const StudentPool& pool, const Ridge& main_smoother) : pool_(pool) {
  const TrainingSet& set = pool.prepared().set();
  std::vector<PoolView> views{{.smoother = &main_smoother, .rows = all_indices(std::ssize(pool.rows()))}};
  if (set.teacher) {
    const FeatureMatrix features{.x = mean_rows(set.teacher->view.x, take(set.teacher->twins_of, pool.rows())),
                                 .layout = set.teacher->view.layout};
    network_z_ = KernelCoordinates(features, {}).z();
    network_smoother_.emplace(network_z_, pool.weights(), kSmootherPenalty);
    add_network_view(fraction_of_odds(kTeacherOdds), views);
  }

  if (!set.class_texts) return;
  name_scores_ = name_scores(set, pool.rows());
  labels_by_name_ =
      pseudo_labels(views, ClassLabels(pool.rows().size(), kUnlabelled), name_scores_,
                    {.anchor_weight = kGuidedAnchorWeight, .likely_proportions = likely_proportions(name_scores_)});
  proportions_by_name_ = likely_proportions(name_scores_.bottomRows(pool.unlabelled_count()));
}

Guide::Weights Guide::mix_in(const ClassLabels& labels, FirstGuess& guess, std::vector<PoolView>& views) const {
  Weights weights;
  if (network_smoother_) weights.network = mix_in_network(labels, guess);
  if (weights.network > 0) add_network_view(weights.network, views);
  if (name_scores_.size() == 0) return weights;

  weights.names = mix_in_names(labels, guess.scores);
  weights.names_find_every_class = names_find_every_class(labels);
  return weights;
}

SelfTrainingOptions Guide::self_training_options(const Weights& weights) const {
  if (weights.network == 0 && weights.names == 0) return {};
  const bool tries_proportions = weights.names_find_every_class || weights.names == 1;  // 1 without labels.
  return {.anchor_weight = kGuidedAnchorWeight,
          .likely_proportions = tries_proportions ? proportions_by_name_ : Vector(),
          .trusts_proportions = weights.names_find_every_class};
}

void Guide::add_network_view(double weight, std::vector<PoolView>& views) const {
  double others = 0;
  for (const PoolView& view : views) others += view.weight;
  views.push_back({.smoother = &*network_smoother_,
                   .rows = all_indices(network_z_.rows()),
                   .weight = others * weight / (1 - weight)});
}

double Guide::mix_in_network(const ClassLabels& labels, FirstGuess& guess) const {
  const bool can_guess = (class_counts(labels, pool_.classes()).array() > 0).count() >= 2;
  if (!can_guess) return fraction_of_odds(kTeacherOdds);

  // The view with more evidence gains. Adding 1 to each leaves the odds as they are where neither has any.
  const FirstGuess own = first_guess(network_z_, labels, pool_.classes());
  const double odds = kTeacherOdds * (own.evidence + 1) / (guess.evidence + 1);
  const double weight = trust_in_view(*network_smoother_, guess.scores) * fraction_of_odds(odds);

  // One odd labelled item can mislead any single view, so the first guess leans less on the teacher than later
  // rounds.
  const double in_guess = weight * weight;
  guess.scores = (1 - in_guess) * standard_scores(guess.scores) + in_guess * standard_scores(own.scores);
  return weight;
}

// A name that means something else, as "wave" may, makes its class look rare. Only a label can tell that apart.
bool Guide::names_find_every_class(const ClassLabels& labels) const {
  const ClassLabels guessed = row_argmax(name_scores_);
  Vector found = Vector::Zero(pool_.classes());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] == guessed[i]) ++found[labels[i]];
  }
  const Eigen::ArrayXd counts = class_counts(labels, pool_.classes());
  return counts.sum() > 0 && (2 * found.array() > counts || counts == 0).all();
}

// The names have not seen the labels, so the labelled samples are a fair test of them.
double Guide::mix_in_names(const ClassLabels& labels, Matrix& guess) const {
  const Vector counts = class_counts(labels, pool_.classes());
  const double chance = 1.0 / pool_.classes();
  double weight = 1;
  if (counts.sum() > 0) {
    const double right = labels_by_name_.cwiseProduct(one_hot(labels, pool_.classes())).sum() / counts.sum();
    const double skill = std::max(0.0, (right - chance) / (1 - chance));
    weight = skill * kLabelsThatNamesAreWorth / (kLabelsThatNamesAreWorth + counts.mean());
  }
  if (counts.minCoeff() == 0) weight = std::max(weight, kLeastWeightOfNeededNames);

  guess = (1 - weight) * standard_scores(guess) + weight * name_scores_;
  for (Index c = 0; c < counts.size(); ++c) {
    if (counts[c] == 0) guess.col(c) = name_scores_.col(c);
  }
  return weight;
}

}  // namespace lupi
