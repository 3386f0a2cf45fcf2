#include "learn/methods/teacher.h"

#include "learn/metrics.h"

namespace lupi {

PoolTeacher::PoolTeacher(const StudentPool& pool, const TeacherInputs& inputs)
    : pool_(pool), main_smoother_(pool.coordinates().z(), pool.weights(), kSmootherPenalty) {
  const TrainingSet& set = pool.prepared().set();
  const bool every_class_labelled = class_counts(pool.labels(), pool.classes()).minCoeff() > 0;
  if (inputs.unpaired && every_class_labelled)
    transfer_.emplace(pool.prepared(), pool.coordinates().map(), inputs.private_weight);
  if (inputs.twins) twins_ = twin_view_of(pool);
  if (inputs.twins && (set.teacher || set.class_texts)) guide_.emplace(pool, main_smoother_);
}

std::optional<PoolTeacher::TwinView> PoolTeacher::twin_view_of(const StudentPool& pool) {
  constexpr Index kTooFewTwinsPerClass = 2;  // With no more, their link to the main view cannot be measured.
  const TrainingSet& set = pool.prepared().set();
  if (!set.has_real_pairs() || set.paired->repeats_teacher) return std::nullopt;

  const std::vector<RowNumbers> twins_of = take(set.paired->twins_of, pool.rows());
  Indices members = indices_where(std::ssize(twins_of), [&](int i) { return !twins_of[i].empty(); });
  if (std::ssize(members) <= kTooFewTwinsPerClass * pool.classes()) return std::nullopt;

  const FeatureMatrix twins{.x = mean_rows(set.paired->view.x, take(twins_of, members)),
                            .layout = set.paired->view.layout};
  Matrix z = KernelCoordinates(twins, {}).z();
  Ridge smoother(z, take(pool.weights(), members), kSmootherPenalty);
  return TwinView{.members = std::move(members), .z = std::move(z), .smoother = std::move(smoother)};
}

TeacherOutput PoolTeacher::teach(const SampleNumbers& hidden) const {
  ClassLabels labels = pool_.labels();
  SampleNumbers visible;
  for (std::size_t i = 0; i < pool_.labelled().size(); ++i) {
    const int sample = pool_.labelled()[i];
    if (std::ranges::binary_search(hidden, sample)) {
      labels[i] = kUnlabelled;
    } else {
      visible.push_back(sample);
    }
  }

  FirstGuess guess = first_guess(pool_.coordinates().z(), labels, pool_.classes());
  TeacherOutput output{.prior_scores = Matrix::Zero(guess.scores.rows(), pool_.classes())};
  const auto transferred = transfer_ ? transfer_->fit(visible) : std::nullopt;
  if (transferred) {
    output.prior = transferred->model;
    output.prior_scores = transferred->model.scores(pool_.features());
    output.source_weight = transferred->weight;
    guess.scores = output.prior_scores;
  }
  if (twins_) output.twin_weight = mix_in_twins(labels, guess.evidence, guess.scores);

  std::vector<PoolView> views{{.smoother = &main_smoother_, .rows = all_indices(guess.scores.rows())}};
  if (output.twin_weight > 0) {
    const double relative_to_main = output.twin_weight / (1 - output.twin_weight);
    views.push_back({.smoother = &twins_->smoother, .rows = twins_->members, .weight = relative_to_main});
  }
  if (guide_) output.guide_weights = guide_->mix_in(labels, guess, views);
  const SelfTrainingOptions options =
      guide_ ? guide_->self_training_options(output.guide_weights) : SelfTrainingOptions();
  output.targets = pseudo_labels(views, labels, guess.scores, options) - output.prior_scores;
  return output;
}

double PoolTeacher::mix_in_twins(const ClassLabels& labels, double main_evidence, Matrix& guess) const {
  const Indices& paired = twins_->members;
  const Matrix main_scores = take(guess, paired);
  const ClassLabels twin_labels = take(labels, paired);

  // Fully trusted twins start level with the main view.
  double weight = trust_in_view(twins_->smoother, main_scores) / 2;
  const bool can_guess = weight > 0 && class_counts(twin_labels, pool_.classes()).minCoeff() > 0;
  if (!can_guess) return weight;

  // Then the view with more evidence gains. Adding 1 to each keeps them level where neither has any.
  const FirstGuess twin_guess = first_guess(twins_->z, twin_labels, pool_.classes());
  weight *= 2 * (twin_guess.evidence + 1) / (twin_guess.evidence + main_evidence + 2);
  guess(paired, Eigen::placeholders::all) =
      (1 - weight) * standard_scores(main_scores) + weight * standard_scores(twin_guess.scores);

  // Samples without a twin are brought to the same scale.
  const Indices alone = indices_where(guess.rows(), [&](int i) { return !std::ranges::binary_search(paired, i); });
  if (!alone.empty()) guess(alone, Eigen::placeholders::all) = standard_scores(take(guess, alone));
  return weight;
}

}  // namespace lupi
