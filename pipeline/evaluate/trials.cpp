#include "pipeline/evaluate/trials.h"

#include <unordered_map>

#include "learn/metrics.h"
#include "pipeline/evaluate/given_files.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// Takes whatever is tied to a held-out item out of the training side, and returns how many items that was.
std::size_t remove_tied(Split& split, const HeldOut& held_out, const ItemLabels& items) {
  const auto is_tied = [&](int item) { return held_out.contains(items.sets[item]); };
  const std::size_t labelled = std::erase_if(split.train, is_tied);
  return labelled + std::erase_if(split.unlabelled, is_tied);
}

/// The items outside a given test set that are tied to it.
Indices tied_to_given_test(const MainItems& main, const HeldOut& held_out) {
  return indices_where(std::ssize(main.items),
                       [&](int i) { return !main.items[i]->test && held_out.contains(main.labels.sets[i]); });
}

void refuse_emptied_class(ItemLabels items, const Indices& given_test) {
  for (const int item : given_test) items.labels[item] = kUnlabelled;
  const std::optional<int> emptied = class_without_labels(items, all_indices(std::ssize(items.labels)));
  if (!emptied) return;
  fail(
      "every training item of the class '{}' shares a group with a test item, or is a copy of one; split by "
      "group, or give --group '(.*)' to ignore the groups",
      items.classes[*emptied]);
}

/// A few copies are kept out of training. Where most of a test set is copied, it was not held out at all.
void refuse_copied_test_set(const MainItems& main) {
  std::unordered_map<int, const Item*> trained;
  for (std::size_t i = 0; i < main.copy_sets.size(); ++i) {
    const Item* const item = main.items[i];
    if (!item->test && !item->label.empty() && main.copy_sets[i] != kNoCopies)
      trained.try_emplace(main.copy_sets[i], item);
  }

  Strings copies;
  std::size_t tested = 0;
  for (std::size_t i = 0; i < main.copy_sets.size(); ++i) {
    const Item* const item = main.items[i];
    if (!item->test || item->label.empty()) continue;
    ++tested;
    if (trained.contains(main.copy_sets[i]))
      copies.push_back(fmt::format("{} = {}", item->id, trained.at(main.copy_sets[i])->id));
  }
  if (2 * copies.size() <= tested) return;
  fail("{} of {} are copies of training items ({}); test on other items, or remove the copies from one side",
       copies.size(), counted(tested, "test item"), some_of(copies));
}

/// The summary is about the last size, so 0 comes first: only some variants can do without labels.
Indices sizes_of(const TrialOptions& options) {
  Indices sizes = options.train_per_class.empty() ? Indices{kEveryLabel} : options.train_per_class;
  std::ranges::stable_partition(sizes, [](int size) { return size == 0; });
  return sizes;
}

/// Draws the trials of every size and task, from test sides that they all share.
class TrialDrawer {
 public:
  TrialDrawer(const MainItems& main, const TrialOptions& options, int seed)
      : options_(options),
        items_(main.labels),
        given_test_(main.given_test()),
        held_out_(items_, given_test_),
        sizes_(sizes_of(options)),
        drawing_{.train_per_class = std::max(std::ranges::max(sizes_), 0),
                 .test_per_class = options.test_per_class.value_or(0),
                 .test_fraction = options.test_fraction,
                 .seed = static_cast<std::uint64_t>(seed)} {
    hide_labels_tied_to_test(main);
    trials_.fixed_test = std::ranges::any_of(given_test_, [&](int i) { return !main.items[i]->label.empty(); });

    // With every label kept and a fixed test set, only the placebos would differ between repeats.
    const bool one_split = trials_.fixed_test && options.train_per_class.empty() &&
                           options.tasks == TaskKind::multiclass && !options.test_per_class;
    trials_.repeats = one_split ? std::min(options.repeats, 1) : options.repeats;
    for (int repeat = 0; repeat < trials_.repeats; ++repeat) test_sides_.push_back(test_side(repeat));
  }

  Trials draw() && {
    Strings untestable;
    for (const int size : sizes_) {
      for (const Task& task : make_tasks(options_.tasks, static_cast<int>(items_.classes.size()))) {
        const std::vector<Trial> repeats = draw_repeats(task, size);
        if (std::ranges::any_of(repeats, [](const Trial& trial) { return trial.split.test.empty(); })) {
          untestable.push_back(repeats[0].name);
        } else {
          trials_.all.insert(trials_.all.end(), repeats.begin(), repeats.end());
        }
      }
    }
    if (!untestable.empty() && !trials_.all.empty())
      trials_.notes.push_back("tasks left out, with nothing to test on: " + some_of(untestable));
    return std::move(trials_);
  }

 private:
  void hide_labels_tied_to_test(const MainItems& main) {
    const Indices tied = tied_to_given_test(main, held_out_);
    if (tied.empty()) return;
    for (const int item : tied) items_.labels[item] = kUnlabelled;
    refuse_emptied_class(items_, given_test_);
    trials_.notes.push_back(fmt::format("{} tied to the test set by group or content, and kept out of training",
                                        counted(tied.size(), "item")));
  }

  std::vector<bool> test_side(int repeat) const {
    std::vector<bool> side =
        trials_.fixed_test ? std::vector<bool>(items_.labels.size()) : choose_test_side(items_, drawing_, repeat);
    for (const int item : given_test_) side[item] = true;
    return side;
  }

  std::vector<Trial> draw_repeats(const Task& task, int size) const {
    SplitOptions drawing = drawing_;
    drawing.train_per_class = std::max(size, 0);
    const std::string name = task.name(items_.classes) + (sizes_.size() > 1 ? fmt::format("@{}", size) : "");

    std::vector<Trial> repeats;
    for (int repeat = 0; repeat < trials_.repeats; ++repeat) {
      Split split = draw_split(items_, test_sides_[repeat], task, drawing, repeat);
      remove_tied(split, held_out_, items_);
      if (size == 0) hide_labels(split);
      repeats.push_back({.task = task, .name = name, .size = size, .repeat = repeat, .split = std::move(split)});
    }
    return repeats;
  }

  const TrialOptions& options_;
  ItemLabels items_;
  Indices given_test_;
  HeldOut held_out_;
  Indices sizes_;
  SplitOptions drawing_;
  Trials trials_;
  std::vector<std::vector<bool>> test_sides_;
};

Trials given_trials(const MainItems& main, const fs::path& file) {
  Trials trials{.all = read_splits(file, main), .fixed_test = true};
  std::size_t most_tied = 0;
  for (std::size_t t = 0; t < trials.all.size(); ++t) {
    Trial& trial = trials.all[t];
    const std::size_t tied = remove_tied(trial.split, HeldOut(main.labels, trial.split.test), main.labels);
    most_tied = std::max(most_tied, tied);
    trials.repeats = std::max(trials.repeats, trial.repeat + 1);
    if (trial.repeat > 0 && trial.split.test != trials.all[t - 1].split.test) trials.fixed_test = false;
  }

  if (most_tied > 0) {
    trials.notes.push_back(fmt::format("up to {} of a given split tied to its test items, and kept out of training",
                                       counted(most_tied, "item")));
  }
  return trials;
}

}  // namespace

Indices Trials::headline() const {
  return indices_where(std::ssize(all), [&](int t) { return all[t].size == all.back().size; });
}

std::optional<int> class_without_labels(const ItemLabels& items, const Indices& training) {
  const Vector counts = class_counts(take(items.labels, training), static_cast<int>(items.classes.size()));
  for (int c = 0; c < counts.size(); ++c) {
    if (counts[c] == 0 && !contains(items.named_only, c)) return c;
  }
  return std::nullopt;
}

Split final_split(const MainItems& main, const TrialOptions& options) {
  Split split{.train = {}, .unlabelled = {}, .test = main.given_test()};
  const HeldOut held_out(main.labels, split.test);
  for (int i = 0; i < std::ssize(main.items); ++i) {
    if (held_out.contains(main.labels.sets[i])) continue;
    Indices& side = main.labels.labels[i] == kUnlabelled ? split.unlabelled : split.train;
    side.push_back(i);
  }

  if (const auto emptied = class_without_labels(main.labels, split.train))
    fail("class '{}' has no usable item to train on; leave it out with --classes", main.labels.classes[*emptied]);
  if (options.hides_every_label()) hide_labels(split);
  return split;
}

Trials make_trials(const MainItems& main, const TrialOptions& options, int seed) {
  refuse_copied_test_set(main);
  return options.splits.empty() ? TrialDrawer(main, options, seed).draw() : given_trials(main, options.splits);
}

void hide_labels(Split& split) {
  split.unlabelled.insert(split.unlabelled.end(), split.train.begin(), split.train.end());
  std::ranges::sort(split.unlabelled);
  split.train.clear();
}

Indices task_labels(const Dataset& data, const Trial& trial, const Indices& items) {
  Indices labels = take(data.item_labels.labels, items);
  for (int& label : labels) label = trial.task.relabel(label);
  return labels;
}

}  // namespace lupi
