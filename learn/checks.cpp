#include "learn/checks.h"

#include <set>

#include "core/error.h"
#include "learn/indices.h"

namespace lupi {
namespace {

void check_finite(const Features& x, std::string_view name) {
  // A sum of floats cannot overflow a double.
  if (!std::isfinite(x.cast<double>().sum())) fail("the {} holds NaN or infinity", name);
}

void check_view(const FeatureMatrix& view, std::string_view name) {
  check_finite(view.x, name);
  if (view.x.rows() == 0) return;  // A split may leave nothing of a privileged source.
  if (view.x.cols() == 0) fail("the {} has no columns", name);

  Index described = 0;
  for (const Block& block : view.layout) {
    if (block.width < 1 || block.width > view.x.cols())
      fail("the {} has {} columns, and its layout a block of {}", name, view.x.cols(), block.width);
    described += block.width;
  }
  if (described != view.x.cols()) fail("the {} has {} columns, and its layout {}", name, view.x.cols(), described);
}

/// `lowest` is kUnlabelled where a row may have no label, and otherwise 0.
void check_labels(const ClassLabels& labels, Index rows, int lowest, int classes, std::string_view name) {
  if (std::ssize(labels) != rows) fail("the {} has {} rows and {} labels", name, rows, labels.size());
  for (const int label : labels) {
    if (label < lowest || label >= classes)
      fail("the {} has the label {}, but labels must be from 0 to {}", name, label, classes - 1);
  }
}

void check_main_view(const TrainingSet& set) {
  constexpr std::string_view kName = "main view";
  check_view(set.main, kName);
  if (set.main.x.rows() == 0) fail("training needs some samples, and has none");
  if (set.classes < 2) fail("training needs two classes or more, and has {}", set.classes);
  check_labels(set.labels, set.main.x.rows(), kUnlabelled, set.classes, kName);

  std::set<int> present(set.labels.begin(), set.labels.end());
  present.erase(kUnlabelled);
  if (std::ssize(present) < set.classes && !set.class_texts)
    fail("training needs two classes or more, and a labelled sample in each");
  if (!set.groups.empty() && set.groups.size() != set.labels.size())
    fail("groups must have an entry for each of the {} samples", set.labels.size());
}

void check_paired_view(const Paired& paired, std::size_t samples) {
  check_view(paired.view, "paired view");
  if (paired.twins_of.size() != samples) fail("twins must have an entry for each of the {} samples", samples);
  for (const Indices& twins : paired.twins_of) {
    for (const int row : twins) {
      if (row < 0 || row >= paired.view.x.rows())
        fail("a twin is row {}, but the paired view has {} rows", row, paired.view.x.rows());
    }
  }
}

void check_unpaired_view(const Unpaired& collection, const TrainingSet& set) {
  constexpr std::string_view kName = "unpaired view";
  check_view(collection.view, kName);
  check_labels(collection.labels, collection.view.x.rows(), 0, set.classes, kName);
  if (collection.same_space && collection.view.x.cols() != set.main.x.cols()) {
    fail("an unpaired view of {} columns cannot be in the same space as a main view of {}",
         collection.view.x.cols(), set.main.x.cols());
  }
}

void check_class_attributes(const ClassAttributes& attributes, int classes) {
  constexpr std::string_view kName = "table of attributes";
  check_finite(attributes.values, kName);
  check_labels(attributes.labels, attributes.values.rows(), 0, classes, kName);
  if (attributes.values.rows() > 0 && attributes.values.cols() == 0) fail("the {} has no columns", kName);
}

void check_class_texts(const ClassTexts& texts, const TrainingSet& set) {
  check_finite(texts.embeddings, "table of class texts");
  if (texts.embeddings.rows() != set.classes)
    fail("there are {} class texts for {} classes", texts.embeddings.rows(), set.classes);
  if (texts.in_teacher_view && !set.teacher) fail("the class texts belong to a teacher, and there is none");

  const Index columns = texts.in_teacher_view ? set.teacher->view.x.cols() : set.main.x.cols();
  if (texts.first_column < 0 || texts.embeddings.cols() == 0 ||
      texts.first_column + texts.embeddings.cols() > columns)
    fail("the class texts' {} columns do not lie within their view's {}", texts.embeddings.cols(), columns);
}

void check_teacher_view(const Paired& teacher, std::size_t samples) {
  check_paired_view(teacher, samples);
  if (std::ranges::any_of(teacher.twins_of, &Indices::empty)) fail("the teacher must have seen every sample");
}

}  // namespace

void check_training_set(const TrainingSet& set) {
  check_main_view(set);
  if (set.paired) check_paired_view(*set.paired, set.labels.size());
  for (const Unpaired& collection : set.unpaired) check_unpaired_view(collection, set);
  if (set.attributes) check_class_attributes(*set.attributes, set.classes);
  if (set.teacher) check_teacher_view(*set.teacher, set.labels.size());
  if (set.class_texts) check_class_texts(*set.class_texts, set);
}

}  // namespace lupi
