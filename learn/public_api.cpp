// Implements <lupi/train.h> and <lupi/model.h>.
//
// The caller may be compiled for another instruction set than the library. Eigen then aligns its matrices otherwise
// and frees them otherwise. So no matrix changes owner here: the caller's are copied before any computation reads
// them, and results are written into memory that the caller has allocated.

#include <algorithm>
#include <utility>

#include "learn/classifier_file.h"
#include "learn/method.h"
#include "lupi/train.h"

namespace lupi {
namespace {

/// Eigen's own copy would load from `features` as if it had the library's alignment. A Map assumes none.
Features aligned_copy(const Features& features) {
  return Eigen::Map<const Features>(features.data(), features.rows(), features.cols());
}

FeatureMatrix aligned_copy(const FeatureMatrix& view) { return {.x = aligned_copy(view.x), .layout = view.layout}; }

Paired aligned_copy(const Paired& paired) {
  return {.view = aligned_copy(paired.view),
          .twins_of = paired.twins_of,
          .improvised = paired.improvised,
          .repeats_teacher = paired.repeats_teacher};
}

TrainingSet aligned_copy(const TrainingSet& set) {
  TrainingSet copy{.main = aligned_copy(set.main),
                   .labels = set.labels,
                   .groups = set.groups,
                   .classes = set.classes,
                   .placebo = set.placebo};
  if (set.paired) copy.paired = aligned_copy(*set.paired);
  if (set.teacher) copy.teacher = aligned_copy(*set.teacher);
  if (set.class_texts) {
    copy.class_texts = {.embeddings = aligned_copy(set.class_texts->embeddings),
                        .in_teacher_view = set.class_texts->in_teacher_view,
                        .first_column = set.class_texts->first_column};
  }
  for (const Unpaired& collection : set.unpaired) {
    copy.unpaired.push_back(
        {.view = aligned_copy(collection.view), .labels = collection.labels, .same_space = collection.same_space});
  }
  if (set.attributes) {
    copy.attributes = {.values = aligned_copy(set.attributes->values),
                       .labels = set.attributes->labels,
                       .predicted = set.attributes->predicted};
  }
  return copy;
}

}  // namespace

TrainResult api::train(std::string_view method, const TrainingSet& set, const TrainOptions& options) {
  if (options.folds < 1 || options.fold_repeats < 1) fail<UsageError>("folds and fold_repeats must be at least 1");

  // Its return type tells the function of learn/method.h from this one.
  Fit (*const internal_train)(std::string_view, const TrainingSet&, const TrainOptions&) = lupi::train;
  Fit fit = internal_train(method, aligned_copy(set), options);

  Classifier classifier{
      .classes = {}, .model = std::move(fit.model), .method = std::string(method), .settings = fit.settings};
  for (int label = 0; label < set.classes; ++label) classifier.classes.push_back(std::to_string(label));

  return {.model = TrainedModel(std::make_shared<const Classifier>(std::move(classifier))),
          .settings = fit.settings,
          .validation = fit.validation,
          .converged = fit.converged};
}

TrainedModel::TrainedModel(std::shared_ptr<const Classifier> classifier) : classifier_(std::move(classifier)) {}

TrainedModel TrainedModel::load(const fs::path& path) {
  return TrainedModel(std::make_shared<const Classifier>(read_classifier(path)));
}

void TrainedModel::save(const fs::path& path, const Strings& class_names) const {
  Classifier named = *classifier_;
  if (!class_names.empty()) named.classes = class_names;
  if (named.classes.size() != classes().size())
    fail<UsageError>("the model has {} classes, and was given {} names", classes().size(), class_names.size());

  write_file(path, encode_table_model(named));
}

const Strings& TrainedModel::classes() const { return classifier_->classes; }

void TrainedModel::write(Output output, const Features& samples, const Features& twins, double* result) const {
  const Model& model = classifier_->model;
  Matrix values = model.scores(aligned_copy(samples), aligned_copy(twins));
  if (output == Output::probabilities) values = model.probabilities(values);

  std::copy_n(values.data(), values.size(), result);
}

}  // namespace lupi
