#pragma once

#include <cstdint>
#include <unordered_set>

#include "core/random.h"
#include "core/text.h"
#include "learn/training_set.h"

namespace lupi {

/// The items to split.
struct ItemLabels {
  Strings classes;
  Indices labels;
  Indices sets;  ///< Items with one number are tied, and stay on one side.
};

/// The one rule for what training may not see: whatever is in the same set as a test item.
class HeldOut {
 public:
  HeldOut(const ItemLabels& items, const Indices& test_items);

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
  Indices train;
  Indices unlabelled;
  Indices test;
};

struct SplitOptions {
  int train_per_class = 0;  ///< 0 keeps every label.
  int test_per_class = 0;   ///< 0 keeps every test item.
  double test_fraction = 1.0 / 3;
  std::uint64_t seed = 0;
};

/// For each item, whether it is on the test side: whole sets, and as near to the share of each class as they allow
/// while leaving enough to train on.
std::vector<bool> choose_test_side(const ItemLabels& item_labels, const SplitOptions& options, int repeat);

/// Draws a task's items from the two sides. A class with too few items to train on is an error that names it.
Split draw_split(const ItemLabels& item_labels, const std::vector<bool>& test_side, const Task& task,
                 const SplitOptions& options, int repeat);

/// At most `count` positions, ascending, with as nearly equal numbers of each label as there are.
Indices sample_evenly(const Indices& labels, std::size_t count, Random& random);

/// The samples held out by each fold: whole groups, with the classes spread evenly. A class keeps a group to train
/// on in every fold, so samples of a class with one group are never held out.
std::vector<Indices> make_folds(const Indices& labels, const Indices& groups, int folds, std::uint64_t seed);

}  // namespace lupi
