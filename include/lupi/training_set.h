// What training takes: the data, and the options.
//
// A view is one description of some samples. The main view is the one that the model is given later, when it
// predicts. Privileged views are there at training time only.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lupi/features.h"

namespace lupi {

/// The label of a sample whose class is not known.
inline constexpr int kUnlabelled = -1;

/// A privileged view of the main samples themselves. A sample's rows in it are its twins.
struct Paired {
  FeatureMatrix view;
  std::vector<Indices> twins_of;  ///< For each main sample, its rows of the view: none, one or several.

  /// Whether the twins were only dealt out by class from an unpaired collection, for the methods that need pairs.
  /// The other methods then read that collection itself.
  bool improvised = false;

  /// Whether this only repeats the set's teacher, for the methods that know nothing of teachers.
  bool repeats_teacher = false;
};

/// A privileged collection of other samples of the same classes, such as sketches beside photos.
struct Unpaired {
  FeatureMatrix view;
  Indices labels;           ///< The class of each row.
  bool same_space = false;  ///< Whether its columns mean what those of the main view do.
};

/// A description of each class. It gives each labelled sample a twin: the row of its class.
struct ClassAttributes {
  Features values;
  Indices labels;  ///< The class of each row; some classes may have none.

  /// Whether a sample's twin is instead the attributes as predicted from its main view, which is known as direct
  /// attribute prediction.
  bool predicted = false;
};

/// What a network with a text side makes of the classes' names or descriptions. A sample's cosine with a class's
/// embedding says how well the two match, with no label needed.
struct ClassTexts {
  Features embeddings;  ///< A row for each class.
  bool in_teacher_view =
      true;                ///< Whether the same network's view of the samples is the teacher's, or the main one.
  Index first_column = 0;  ///< Where its columns start in that view.
};

/// Everything that a method may learn from.
struct TrainingSet {
  FeatureMatrix main;
  Indices labels;    ///< For each row of the main view: from 0 to classes - 1, or kUnlabelled.
  Indices groups{};  ///< Samples of one group stay in one fold. Empty if each stands alone.
  int classes = 2;

  std::optional<Paired> paired{};
  std::vector<Unpaired> unpaired{};
  std::optional<ClassAttributes> attributes{};

  /// Marks privileged data that has been shuffled for a control.
  bool placebo = false;

  /// A larger network's view of the main samples. It is trusted more than other twins. Methods that know nothing of
  /// teachers read only `paired`.
  std::optional<Paired> teacher{};

  /// With these, a class needs no labelled sample.
  std::optional<ClassTexts> class_texts{};

  bool has_real_pairs() const { return paired && !paired->improvised; }
};

/// The values to try for a method's settings, by name and as the command line spells them: {{"C", {"1", "10"}}}.
/// A setting that is left out gets its default, or the method's own list of values.
using Grid = std::map<std::string, std::vector<std::string>>;

/// How a method chooses its settings, by cross-validation on the training set.
struct TrainOptions {
  Grid grid{};
  int folds = 5;         ///< With 1, nothing is held out, and each setting takes the middle of its values.
  int fold_repeats = 1;  ///< How many times the folds are drawn.
  std::uint64_t seed = 0;
};

}  // namespace lupi
