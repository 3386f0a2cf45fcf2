#include "learn/set_trainer.h"

#include "learn/metrics.h"

namespace lupi {
namespace {

/// Numbers the classes as their positions in `kept`, and returns the rows whose class is among them.
RowNumbers renumber_classes(ClassLabels& labels, const Indices& kept) {
  for (int& label : labels) {
    const auto found = std::ranges::find(kept, label);
    label = found == kept.end() ? kUnlabelled : static_cast<int>(found - kept.begin());
  }
  return indices_where(std::ssize(labels), [&](int row) { return labels[row] != kUnlabelled; });
}

TrainingSet with_only_classes(TrainingSet set, const Indices& kept) {
  set.classes = static_cast<int>(kept.size());
  set.class_texts.reset();
  renumber_classes(set.labels, kept);
  for (Unpaired& source : set.unpaired) {
    const RowNumbers rows = renumber_classes(source.labels, kept);
    source.view = source.view.rows(rows);
    source.labels = take(source.labels, rows);
  }
  if (set.attributes) {
    const RowNumbers rows = renumber_classes(set.attributes->labels, kept);
    set.attributes->values = take(set.attributes->values, rows);
    set.attributes->labels = take(set.attributes->labels, rows);
  }
  return set;
}

/// A model of some classes as one of all, in which the others never win.
Model over_all_classes(Model model, const Indices& kept, int classes) {
  constexpr double kHopelessScore = -1e6;
  for (Model::Term& term : model.terms) {
    Matrix weights = Matrix::Zero(term.weights.rows(), classes);
    weights(Eigen::placeholders::all, kept) = term.weights;
    term.weights = std::move(weights);
  }
  RowVector bias = RowVector::Constant(classes, kHopelessScore);
  bias(kept) = model.bias;
  model.bias = std::move(bias);
  return model;
}

}  // namespace

SetTrainer::SetTrainer(const TrainingSet& set) : set_(set) {
  const Vector counts = class_counts(set.labels, set.classes);
  labelled_classes_ = indices_where(set.classes, [&](int c) { return counts[c] > 0; });
}

Fit SetTrainer::train(const Method& method, const TrainOptions& options) {
  const bool learns_all =
      std::ssize(labelled_classes_) == set_.classes || (set_.class_texts && method.needs.reads_class_texts);
  if (learns_all) {
    if (!whole_) whole_.emplace(set_);
    return method.train(*whole_, options);
  }

  if (!reduced_) {
    reduced_set_ = with_only_classes(set_, labelled_classes_);
    reduced_.emplace(*reduced_set_);
  }
  Fit fit = method.train(*reduced_, options);
  fit.model = over_all_classes(std::move(fit.model), labelled_classes_, set_.classes);
  fit.held_out = Matrix();
  return fit;
}

}  // namespace lupi
