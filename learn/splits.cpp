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
std::vector<Group> gather_groups(const Indices& labels, const Indices& numbers) {
  std::vector<Group> groups;
  std::map<int, std::size_t> position;
  for (int i = 0; i < std::ssize(labels); ++i) {
    const auto [entry, added] = position.try_emplace(numbers.empty() ? i : numbers[i], groups.size());
    Group& group = added ? groups.emplace_back() : groups[entry->second];
    group.members.push_back(i);
    if (labels[i] != kUnlabelled) ++group.counts[labels[i]];
  }
  return groups;
}

/// Up to `count` items, taken from the lists in turn.
Indices take_evenly(std::vector<Indices> lists, std::size_t count, Random& random) {
  random.shuffle(lists);
  Indices taken;
  for (std::size_t depth = 0, before = 1; taken.size() != before; ++depth) {
    before = taken.size();
    for (const Indices& list : lists) {
      if (depth < list.size() && taken.size() < count) taken.push_back(list[depth]);
    }
  }
  return taken;
}

/// At most `cap` items of each class; in a binary task, as many negatives in all as positives.
Indices draw_side(std::vector<Indices> by_class, const Task& task, int cap, Random& random) {
  const std::size_t most = cap > 0 ? cap : SIZE_MAX;
  for (Indices& items : by_class) items = random.sample(std::move(items), most);
  Indices drawn;
  if (task.binary()) {
    const Indices positives = std::exchange(by_class[task.positive], {});
    drawn = take_evenly(by_class, positives.size(), random);
    drawn.insert(drawn.end(), positives.begin(), positives.begin() + std::ssize(drawn));
  } else {
    for (const Indices& items : by_class) drawn.insert(drawn.end(), items.begin(), items.end());
  }
  std::ranges::sort(drawn);
  return drawn;
}

}  // namespace

std::string Task::name(const Strings& classes) const {
  if (!binary()) return "multiclass";
  return negative < 0 ? classes[positive] : fmt::format("{} vs {}", classes[positive], classes[negative]);
}

HeldOut::HeldOut(const ItemLabels& items, const Indices& test_items) {
  for (const int item : test_items) sets_.insert(items.sets[item]);
}

std::vector<Task> make_tasks(TaskKind kind, int classes) {
  if (kind == TaskKind::multiclass) return {Task{}};
  std::vector<Task> tasks;
  for (int positive = 0; positive < classes; ++positive) {
    if (kind == TaskKind::one_vs_rest) tasks.push_back({positive});
    for (int negative = positive + 1; kind == TaskKind::one_vs_one && negative < classes; ++negative) {
      tasks.push_back({positive, negative});
    }
  }
  return tasks;
}

std::vector<bool> choose_test_side(const ItemLabels& item_labels, const SplitOptions& options, int repeat) {
  const Vector sizes = class_counts(item_labels.labels, static_cast<int>(item_labels.classes.size()));
  const Vector room = sizes.array() - std::max(options.train_per_class, 1);
  const Vector target = (options.test_fraction * sizes).cwiseMin(room);
  std::vector<Group> groups = gather_groups(item_labels.labels, item_labels.sets);
  Random(options.seed, 2 * repeat + 1).shuffle(groups);

  std::vector<bool> side(item_labels.labels.size());
  Vector taken = Vector::Zero(sizes.size());
  // The first pass takes whatever brings the counts closer; the second serves classes still left with nothing.
  for (const bool first_pass : {true, false}) {
    for (const Group& group : groups) {
      bool fits = !side[group.members[0]];
      bool serves = false;
      double closer = 0;
      for (const auto& [label, count] : group.counts) {
        fits = fits && taken[label] + count <= room[label];
        serves = serves || taken[label] == 0;
        closer += (std::abs(taken[label] - target[label]) - std::abs(taken[label] + count - target[label])) /
                  sizes[label];
      }
      if (!fits || !(first_pass ? closer > 1e-12 : serves)) continue;
      for (const auto& [label, count] : group.counts) taken[label] += count;
      for (const int item : group.members) side[item] = true;
    }
  }
  return side;
}

Split draw_split(const ItemLabels& item_labels, const std::vector<bool>& test_side, const Task& task,
                 const SplitOptions& options, int repeat) {
  const std::size_t classes = item_labels.classes.size();
  std::vector<Indices> training(classes);
  std::vector<Indices> testing(classes);
  for (int item = 0; item < std::ssize(item_labels.labels); ++item) {
    const int label = item_labels.labels[item];
    if (label != kUnlabelled && task.includes(label)) (test_side[item] ? testing : training)[label].push_back(item);
  }
  for (int c = 0; std::cmp_less(c, classes); ++c) {
    const bool needed = !task.binary() || c == task.positive || c == task.negative;
    if (needed && std::cmp_less(training[c].size(), std::max(options.train_per_class, 1))) {
      fail(
          "class '{}' has {} labelled items to train on, and {} are asked for; lower --train-per-class, or leave "
          "the "
          "class out with --classes",
          item_labels.classes[c], training[c].size(), std::max(options.train_per_class, 1));
    }
  }
  Random random(Random(options.seed, 2 * repeat + 2).bits(),
                (task.positive + 1) * (classes + 1) + task.negative + 1);
  Split split;
  split.test = draw_side(testing, task, options.test_per_class, random);
  split.train = draw_side(training, task, options.train_per_class, random);
  split.unlabelled = indices_where(std::ssize(item_labels.labels), [&](int item) {
    return !test_side[item] && task.includes(item_labels.labels[item]) &&
           !std::ranges::binary_search(split.train, item);
  });
  return split;
}

Indices sample_evenly(const Indices& labels, std::size_t count, Random& random) {
  if (labels.size() <= count) return all_indices(std::ssize(labels));
  std::vector<Indices> by_label(std::ranges::max(labels) + 1);
  for (const int i : random.sample(all_indices(std::ssize(labels)), SIZE_MAX)) by_label[labels[i]].push_back(i);
  Indices taken = take_evenly(by_label, std::max(count, 2 * by_label.size()), random);
  std::ranges::sort(taken);
  return taken;
}

std::vector<Indices> make_folds(const Indices& labels, const Indices& groups, int folds, std::uint64_t seed) {
  const int classes = std::ranges::max(labels) + 1;
  const Vector sizes = class_counts(labels, classes);
  std::vector<Group> all = gather_groups(labels, groups);
  Random(seed).shuffle(all);
  std::ranges::stable_sort(all, std::greater<>(), [](const Group& group) { return group.members.size(); });

  std::vector<Indices> held_out(folds);
  Matrix counts = Matrix::Zero(folds, classes);
  for (const Group& group : all) {
    int best = -1;
    double least = 0;
    for (int fold = 0; fold < folds; ++fold) {
      double load = 1e-6 * static_cast<double>(held_out[fold].size()) / sizes.sum();
      for (const auto& [label, count] : group.counts) {
        load += counts(fold, label) + count < sizes[label] ? counts(fold, label) / sizes[label] : HUGE_VAL;
      }
      if (std::isfinite(load) && (best < 0 || load < least)) std::tie(best, least) = std::pair(fold, load);
    }
    if (best < 0) continue;
    for (const auto& [label, count] : group.counts) counts(best, label) += count;
    held_out[best].insert(held_out[best].end(), group.members.begin(), group.members.end());
  }
  std::erase_if(held_out, [](const Indices& fold) { return fold.empty(); });
  for (Indices& fold : held_out) std::ranges::sort(fold);
  return held_out;
}

}  // namespace lupi
