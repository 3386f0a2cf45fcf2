#include "learn/dataset.h"

#include <map>

#include "core/random.h"

namespace lupi {
namespace {

// Streams of Random, which keep these draws apart from others with the same seed.
constexpr std::uint64_t kDrawStream = 3;
constexpr std::uint64_t kPlaceboStream = 7;

ClassLabels relabelled(ClassLabels labels, const Task& task) {
  for (int& label : labels) label = task.relabel(label);
  return labels;
}

/// Those of an unpaired source's items that a task may learn from.
Unpaired draw_collection(const UnpairedItems& collection, const HeldOut& held_out, const Task& task,
                         const DrawOptions& options, Random& random) {
  std::map<int, ItemNumbers> by_label;
  for (int item = 0; item < std::ssize(collection.labels); ++item) {
    const int label = collection.labels[item];
    if (task.includes(label) && !held_out.contains(collection.sets[item]))
      by_label[task.relabel(label)].push_back(item);
  }

  // Against the rest, there are no more negatives than positives.
  std::size_t most = options.privileged_per_class > 0 ? options.privileged_per_class : SIZE_MAX;
  if (task.binary() && task.negative < 0 && by_label.contains(1)) most = std::min(most, by_label[1].size());
  ItemNumbers items;
  for (const auto& [label, members] : by_label)
    std::ranges::copy(random.sample(members, most), std::back_inserter(items));
  std::ranges::sort(items);

  const auto [rows, owners] = collection.items.rows(items);
  return {.view = collection.items.view.rows(rows),
          .labels = relabelled(take(collection.labels, owners), task),
          .same_space = collection.items.same_space};
}

/// The twins of samples that belong to these items. Samples of one item come together, and have the same twins.
Paired draw_twins(const ItemFeatures& paired, const ItemNumbers& owners) {
  Paired drawn;
  RowNumbers rows;
  for (std::size_t i = 0; i < owners.size(); ++i) {
    if (i > 0 && owners[i] == owners[i - 1]) {
      drawn.twins_of.push_back(drawn.twins_of.back());
      continue;
    }

    RowNumbers twins;
    for (const int row : paired.rows_of[owners[i]]) {
      twins.push_back(static_cast<int>(rows.size()));
      rows.push_back(row);
    }
    drawn.twins_of.push_back(std::move(twins));
  }
  drawn.view = paired.view.rows(rows);
  return drawn;
}

/// Gives each labelled sample a row of its own class, using every row once before any is used again.
Paired improvise_twins(const Unpaired& source, const ClassLabels& labels, Random& random) {
  Paired drawn{.view = source.view, .twins_of = std::vector<RowNumbers>(labels.size()), .improvised = true};
  std::map<int, RowNumbers> unused;
  for (std::size_t i = 0; i < labels.size() && labels[i] != kUnlabelled; ++i) {
    RowNumbers& rows = unused[labels[i]];
    if (rows.empty()) {
      rows = indices_where(std::ssize(source.labels), [&](int row) { return source.labels[row] == labels[i]; });
      random.shuffle(rows);
    }
    if (rows.empty()) continue;
    drawn.twins_of[i] = {rows.back()};
    rows.pop_back();
  }
  return drawn;
}

/// In a binary task the negative class is described by the mean of the classes that it holds.
ClassAttributes draw_attributes(const ClassAttributes& all, const Task& task) {
  std::map<int, Indices> rows;
  for (int row = 0; row < std::ssize(all.labels); ++row) {
    if (task.includes(all.labels[row])) rows[task.relabel(all.labels[row])].push_back(row);
  }

  ClassAttributes drawn{.values = {}, .labels = {}, .predicted = all.predicted};
  std::vector<Indices> lists;
  for (const auto& [label, list] : rows) {
    drawn.labels.push_back(label);
    lists.push_back(list);
  }
  drawn.values = mean_rows(all.values, lists);
  return drawn;
}

ClassTexts draw_class_texts(ClassTexts texts, const Task& task) {
  const ClassAttributes by_class{.values = texts.embeddings, .labels = all_indices(texts.embeddings.rows())};
  texts.embeddings = draw_attributes(by_class, task).values;
  return texts;
}

/// Samples without a twin stay without one, so that the control has as many pairs, labelled and not.
void shuffle_twins(Paired& paired, Random& random) {
  std::vector<RowNumbers>& twins_of = paired.twins_of;
  const Indices with_twins = indices_where(std::ssize(twins_of), [&](int i) { return !twins_of[i].empty(); });
  const std::vector<RowNumbers> shuffled = random.sample(take(twins_of, with_twins), SIZE_MAX);
  for (std::size_t i = 0; i < shuffled.size(); ++i) twins_of[with_twins[i]] = shuffled[i];
}

}  // namespace

Features mean_rows(const Features& x, const std::vector<Indices>& lists) {
  Features means = Features::Zero(std::ssize(lists), x.cols());
  for (Index i = 0; i < means.rows(); ++i) {
    for (const int row : lists[i]) means.row(i) += x.row(row) / static_cast<float>(lists[i].size());
  }
  return means;
}

TrainingSet placebo_of(TrainingSet set, std::uint64_t seed) {
  Random random(seed, kPlaceboStream);
  set.placebo = true;
  if (set.paired) shuffle_twins(*set.paired, random);
  for (Unpaired& collection : set.unpaired) random.shuffle(collection.labels);
  if (set.teacher) shuffle_twins(*set.teacher, random);

  // Texts mean nothing beside a shuffled teacher. Beside the main view, each goes to the class before its own.
  if (set.class_texts && !set.class_texts->in_teacher_view) {
    Indices order = all_indices(set.classes);
    std::ranges::rotate(order, order.begin() + 1);
    set.class_texts->embeddings = take(set.class_texts->embeddings, order);
  }
  return set;
}

std::pair<RowNumbers, ItemNumbers> ItemFeatures::rows(const ItemNumbers& items) const {
  RowNumbers all;
  ItemNumbers owners;
  for (const int item : items) {
    all.insert(all.end(), rows_of[item].begin(), rows_of[item].end());
    owners.resize(all.size(), item);
  }
  return {all, owners};
}

TrainingSet training_set(const Dataset& data, const Split& split, const Task& task, const DrawOptions& options) {
  const HeldOut held_out(data.item_labels, split.test);
  ItemNumbers items = split.train;
  const std::size_t labelled_rows = data.main.rows(items).first.size();
  if (options.with_unlabelled) items.insert(items.end(), split.unlabelled.begin(), split.unlabelled.end());
  const auto [rows, owners] = data.main.rows(items);

  TrainingSet set{.main = data.main.view.rows(rows),
                  .labels = relabelled(take(data.item_labels.labels, owners), task),
                  .groups = take(data.item_labels.sets, owners),
                  .classes = task.binary() ? 2 : static_cast<int>(data.item_labels.classes.size())};
  std::fill(set.labels.begin() + static_cast<Index>(labelled_rows), set.labels.end(), kUnlabelled);

  if (data.paired) set.paired = draw_twins(*data.paired, owners);
  Random random(options.seed, kDrawStream);
  for (const UnpairedItems& collection : data.unpaired) {
    set.unpaired.push_back(draw_collection(collection, held_out, task, options, random));
  }
  if (data.pair_within_class) set.paired = improvise_twins(set.unpaired[0], set.labels, random);
  if (data.attributes) set.attributes = draw_attributes(*data.attributes, task);
  if (data.class_texts) set.class_texts = draw_class_texts(*data.class_texts, task);
  if (data.teacher) set.teacher = draw_twins(*data.teacher, owners);
  if (set.teacher && !set.paired && !set.attributes) {
    set.paired = set.teacher;
    set.paired->repeats_teacher = true;
  }
  return set;
}

int count_tied_to_test(const Dataset& data, const Split& split) {
  const HeldOut held_out(data.item_labels, split.test);
  int count = 0;
  for (const UnpairedItems& collection : data.unpaired) {
    for (const int set : collection.sets) count += held_out.contains(set) ? 1 : 0;
  }
  return count;
}

Matrix score_items(const Model& model, const ItemFeatures& main, const ItemNumbers& items,
                   const ItemFeatures* paired) {
  const auto [rows, owners] = main.rows(items);
  Features twins;
  if (paired != nullptr && std::ranges::any_of(model.terms, &Model::Term::on_twin)) {
    twins = mean_rows(paired->view.x, take(paired->rows_of, owners));
  }
  const Matrix scores = model.scores(take(main.view.x, rows), twins);

  Matrix means(std::ssize(items), scores.cols());
  Index first = 0;
  for (Index i = 0; i < means.rows(); ++i) {
    const Index count = std::ssize(main.rows_of[items[i]]);
    means.row(i) = scores.middleRows(first, count).colwise().mean();
    first += count;
  }
  return means;
}

}  // namespace lupi
