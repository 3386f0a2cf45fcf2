#include "learn/splits.h"

#include <map>
#include <set>

#include "core/error.h"
#include "core/random.h"
#include "learn/metrics.h"

namespace lupi {
namespace {

struct Group {
  Indices members;
  std::map<int, double> counts;  ///< Of each label.
};

/// In the order of their first members, so that the numbering of groups does not matter.
std::vector<Group> gather_groups(const ClassLabels& labels, const GroupNumbers& numbers) {
  std::vector<Group> groups;
  std::map<int, std::size_t> position;
  for (int i = 0; i < std::ssize(labels); ++i) {
    const int number = numbers.empty() ? i : numbers[i];
    const auto [entry, is_new] = position.try_emplace(number, groups.size());
    if (is_new) groups.emplace_back();

    Group& group = groups[entry->second];
    group.members.push_back(i);
    if (labels[i] != kUnlabelled) ++group.counts[labels[i]];
  }
  return groups;
}

/// Up to `count` items, taken from the lists in turn.
Indices take_evenly(std::vector<Indices> lists, std::size_t count, Random& random) {
  random.shuffle(lists);
  Indices taken;
  std::size_t longest = 0;
  for (const Indices& list : lists) longest = std::max(longest, list.size());
  for (std::size_t depth = 0; depth < longest && taken.size() < count; ++depth) {
    for (const Indices& list : lists) {
      if (depth < list.size() && taken.size() < count) taken.push_back(list[depth]);
    }
  }
  return taken;
}

/// At most `cap` items of each class; in a binary task, as many negatives in all as positives.
ItemNumbers draw_side(std::vector<ItemNumbers> by_class, const Task& task, int cap, Random& random) {
  const std::size_t most = cap > 0 ? cap : SIZE_MAX;
  for (ItemNumbers& items : by_class) items = random.sample(std::move(items), most);

  ItemNumbers drawn;
  if (task.binary()) {
    const ItemNumbers positives = by_class[task.positive];
    by_class[task.positive].clear();
    drawn = take_evenly(by_class, positives.size(), random);
    drawn.insert(drawn.end(), positives.begin(), positives.begin() + std::ssize(drawn));
  } else {
    for (const ItemNumbers& items : by_class) drawn.insert(drawn.end(), items.begin(), items.end());
  }
  std::ranges::sort(drawn);
  return drawn;
}

/// How many labelled items of each class are on the test side, how many should be, and how many may be.
class TestQuota {
 public:
  TestQuota(const ItemLabels& items, const SplitOptions& options)
      : sizes_(class_counts(items.labels, static_cast<int>(items.classes.size()))),
        room_(sizes_.array() - std::max(options.train_per_class, 1)),
        target_((options.test_fraction * sizes_).cwiseMin(room_)),
        taken_(Vector::Zero(sizes_.size())) {}

  /// Whether every class would keep enough to train on.
  bool has_room_for(const Group& group) const {
    return std::ranges::all_of(
        group.counts, [&](const auto& entry) { return taken_[entry.first] + entry.second <= room_[entry.first]; });
  }

  bool comes_closer_with(const Group& group) const {
    constexpr double kRounding = 1e-12;
    double gain = 0;
    for (const auto& [label, count] : group.counts)
      gain += (std::abs(taken_[label] - target_[label]) - std::abs(taken_[label] + count - target_[label])) /
              sizes_[label];
    return gain > kRounding;
  }

  bool lacks_a_class_of(const Group& group) const {
    return std::ranges::any_of(group.counts, [&](const auto& entry) { return taken_[entry.first] == 0; });
  }

  void add(const Group& group) {
    for (const auto& [label, count] : group.counts) taken_[label] += count;
  }

 private:
  Vector sizes_;
  Vector room_;
  Vector target_;
  Vector taken_;
};

void check_training_side(const std::vector<ItemNumbers>& by_class, const ItemLabels& items, const Task& task,
                         int wanted) {
  const Strings& classes = items.classes;
  for (int c = 0; c < std::ssize(classes); ++c) {
    const bool needed = !task.binary() || c == task.positive || c == task.negative;
    if (!needed || contains(items.named_only, c) || std::ssize(by_class[c]) >= wanted) continue;
    fail(
        "class '{}' has {} labelled items to train on, and {} are asked for; lower --train-per-class, or leave "
        "the class out with --classes",
        classes[c], by_class[c].size(), wanted);
  }
}

/// The fold that so far has least of a group's classes. There is none if each would then hold all of some class.
/// `counts` has a row for each fold and a column for each class.
std::optional<int> least_loaded_fold(const Group& group, const std::vector<Indices>& held_out, const Matrix& counts,
                                     const Vector& class_sizes) {
  constexpr double kWeightOfSize = 1e-6;  // So small that a fold's size only breaks ties.
  std::optional<int> best;
  double least = HUGE_VAL;
  for (int fold = 0; fold < counts.rows(); ++fold) {
    double load = kWeightOfSize * static_cast<double>(held_out[fold].size()) / class_sizes.sum();
    for (const auto& [label, count] : group.counts) {
      const bool leaves_some = counts(fold, label) + count < class_sizes[label];
      load += leaves_some ? counts(fold, label) / class_sizes[label] : HUGE_VAL;
    }
    if (load < least) {
      best = fold;
      least = load;
    }
  }
  return best;
}

}  // namespace

std::string Task::name(const Strings& classes) const {
  if (!binary()) return "multiclass";
  return negative < 0 ? classes[positive] : fmt::format("{} vs {}", classes[positive], classes[negative]);
}

HeldOut::HeldOut(const ItemLabels& items, const ItemNumbers& test_items) {
  for (const int item : test_items) sets_.insert(items.sets[item]);
}

std::vector<Task> make_tasks(TaskKind kind, int classes) {
  if (kind == TaskKind::multiclass) return {Task{}};
  std::vector<Task> tasks;
  for (int positive = 0; positive < classes; ++positive) {
    if (kind == TaskKind::one_vs_rest) tasks.push_back({.positive = positive});
    for (int negative = positive + 1; kind == TaskKind::one_vs_one && negative < classes; ++negative) {
      tasks.push_back({.positive = positive, .negative = negative});
    }
  }
  return tasks;
}

std::vector<bool> choose_test_side(const ItemLabels& item_labels, const SplitOptions& options, int repeat) {
  std::vector<Group> groups = gather_groups(item_labels.labels, item_labels.sets);
  Random(options.seed, 2 * repeat + 1).shuffle(groups);  // The even streams are draw_split's.

  TestQuota quota(item_labels, options);
  std::vector<bool> side(item_labels.labels.size());
  const auto can_move = [&](const Group& group) { return !side[group.members[0]] && quota.has_room_for(group); };
  const auto move_to_test = [&](const Group& group) {
    quota.add(group);
    for (const int item : group.members) side[item] = true;
  };

  for (const Group& group : groups) {
    if (can_move(group) && quota.comes_closer_with(group)) move_to_test(group);
  }
  // A class whose groups all overshoot its target still needs something to be tested on.
  for (const Group& group : groups) {
    if (can_move(group) && quota.lacks_a_class_of(group)) move_to_test(group);
  }
  return side;
}

Split draw_split(const ItemLabels& item_labels, const std::vector<bool>& test_side, const Task& task,
                 const SplitOptions& options, int repeat) {
  const std::size_t classes = item_labels.classes.size();
  std::vector<ItemNumbers> training(classes);
  std::vector<ItemNumbers> testing(classes);
  for (int item = 0; item < std::ssize(item_labels.labels); ++item) {
    const int label = item_labels.labels[item];
    if (label == kUnlabelled || !task.includes(label)) continue;
    std::vector<ItemNumbers>& side = test_side[item] ? testing : training;
    side[label].push_back(item);
  }
  check_training_side(training, item_labels, task, std::max(options.train_per_class, 1));

  // Each repeat has a seed of its own, and each task a stream within it.
  const std::uint64_t repeat_seed = Random(options.seed, 2 * repeat + 2).bits();
  const std::uint64_t task_stream = (task.positive + 1) * (classes + 1) + task.negative + 1;
  Random random(repeat_seed, task_stream);

  Split split;
  split.test = draw_side(testing, task, options.test_per_class, random);
  split.train = draw_side(training, task, options.train_per_class, random);
  split.unlabelled = indices_where(std::ssize(item_labels.labels), [&](int item) {
    return !test_side[item] && task.includes(item_labels.labels[item]) &&
           !std::ranges::binary_search(split.train, item);
  });
  return split;
}

Indices sample_evenly(const ClassLabels& labels, std::size_t count, Random& random) {
  if (labels.size() <= count) return all_indices(std::ssize(labels));

  std::vector<Indices> by_label(std::ranges::max(labels) + 1);
  for (const int i : random.sample(all_indices(std::ssize(labels)), SIZE_MAX)) by_label[labels[i]].push_back(i);
  Indices taken = take_evenly(by_label, std::max(count, 2 * by_label.size()), random);
  std::ranges::sort(taken);
  return taken;
}

std::vector<Indices> make_folds(const ClassLabels& labels, const GroupNumbers& groups, int folds,
                                std::uint64_t seed) {
  const int classes = std::ranges::max(labels) + 1;
  const Vector sizes = class_counts(labels, classes);
  std::vector<Group> all = gather_groups(labels, groups);
  Random(seed).shuffle(all);
  std::ranges::stable_sort(all, std::greater<>(), [](const Group& group) { return group.members.size(); });

  std::vector<Indices> held_out(folds);
  Matrix counts = Matrix::Zero(folds, classes);
  for (const Group& group : all) {
    const std::optional<int> fold = least_loaded_fold(group, held_out, counts, sizes);
    if (!fold) continue;
    for (const auto& [label, count] : group.counts) counts(*fold, label) += count;
    held_out[*fold].insert(held_out[*fold].end(), group.members.begin(), group.members.end());
  }

  std::erase_if(held_out, [](const Indices& fold) { return fold.empty(); });
  for (Indices& fold : held_out) std::ranges::sort(fold);
  return held_out;
}

}  // namespace lupi
