#pragma once

#include "pipeline/evaluate/learning_data.h"

namespace lupi {

inline constexpr int kEveryLabel = -1;

/// One split of one task.
struct Trial {
  Task task;
  std::string name;
  int size = kEveryLabel;  ///< Labels a class.
  int repeat = 0;
  Split split;
  int number = repeat;  ///< What files call this repeat.
};

struct Trials {
  /// By size, then task, then repeat. None if there are too few labels to test on.
  std::vector<Trial> all{};
  int repeats = 0;
  bool fixed_test = false;  ///< Whether every repeat has the same test items.
  Strings notes{};

  /// The trials of the last size listed, which the summary is about.
  Indices headline() const;
};

/// Draws the splits, or reads them from a given file. Throws if a class has too few items to train on.
Trials make_trials(const MainItems& main, const TrialOptions& options, int seed);

/// What the saved model learns from: everything that is not tied to a given test set.
Split final_split(const MainItems& main, const TrialOptions& options);

/// The first class that should have a label among these items, and has none.
std::optional<int> class_without_labels(const ItemLabels& items, const Indices& training);

/// Moves the labelled training items to the unlabelled ones.
void hide_labels(Split& split);

/// The labels of some items, as a trial's task sees them.
Indices task_labels(const Dataset& data, const Trial& trial, const Indices& items);

}  // namespace lupi
