#pragma once

#include <cstdint>
#include <unordered_set>

#include "core/random.h"
#include "core/text.h"
#include "learn/indices.h"
#include "learn/training_set.h"

namespace lupi {

/// The items to split.
struct ItemLabels {
  Strings classes;
  ClassLabels labels;
  GroupNumbers sets;     ///< Items with one number are tied, and stay on one side.
  Indices named_only{};  ///< The classes that have no labelled item to train on, and are learned from their texts.
};

/// The one rule for what training may not see: whatever is in the same set as a test item.
class HeldOut {
 public:
  HeldOut(const ItemLabels& items, const ItemNumbers& test_items);

  bool contains(int set) const { return sets_.contains(set); }

 private:
  std::unordered_set<int> sets_;
};

/// All classes; one against the rest; or one against another. In a binary task the positive class has label 1.
struct Task {
  int positive = -1;
  int negative = -1;

  bool binary() const { return positive >= 0; }
  bool includes(int label) const { return negative < 0 || label == positive || label == negative; }
  int relabel(int label) const {
    return binary() && label != kUnlabelled ? static_cast<int>(label == positive) : label;
  }
  std::string name(const Strings& classes) const;
};

enum class TaskKind { multiclass, one_vs_rest, one_vs_one };

std::vector<Task> make_tasks(TaskKind kind, int classes);

struct Split {
  ItemNumbers train;
  ItemNumbers unlabelled;
  ItemNumbers test;
};

struct SplitOptions {
  int train_per_class = 0;  ///< 0 keeps every label.
  int test_per_class = 0;   ///< 0 keeps every test item.
  double test_fraction = 1.0 / 3;
  std::uint64_t seed = 0;
};

/// For each item, whether it is on the test side. Tied items go together. Each class gets as near to the test
/// fraction as that allows, and keeps enough items to train on.
std::vector<bool> choose_test_side(const ItemLabels& item_labels, const SplitOptions& options, int repeat);

/// Samples a task's test items from the test side, and its labelled items from the training side. The rest of the
/// training side is unlabelled. A class with too few items to train on is an error that names it.
Split draw_split(const ItemLabels& item_labels, const std::vector<bool>& test_side, const Task& task,
                 const SplitOptions& options, int repeat);

/// A sample of `count` positions, ascending, with the labels as evenly represented as their numbers allow. It is
/// larger where that is needed for two of each label.
Indices sample_evenly(const ClassLabels& labels, std::size_t count, Random& random);

/// The samples held out by each fold: whole groups, with the classes spread evenly. A class keeps a group to train
/// on in every fold, so samples of a class with one group are never held out.
std::vector<Indices> make_folds(const ClassLabels& labels, const GroupNumbers& groups, int folds,
                                std::uint64_t seed);

}  // namespace lupi
