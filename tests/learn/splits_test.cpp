#include "learn/splits.h"

#include <set>

#include "tests/learn/blobs.h"

namespace lupi {
namespace {

ItemLabels random_items(Random& random) {
  ItemLabels item_labels{{"a", "b", "c", "d"}, {}, {}};
  const std::size_t groups = 20 + random.below(200);
  for (int i = 0; i < 240; ++i) {
    item_labels.labels.push_back(i % 5 - 1);
    item_labels.sets.push_back(static_cast<int>(random.below(groups)));
  }
  return item_labels;
}

bool disjoint(const Indices& first, const Indices& second) {
  return std::ranges::none_of(first, [&](int value) { return contains(second, value); });
}

}  // namespace

TEST_CASE("no set straddles a split, and every task gets the counts asked for") {
  Random random(GENERATE(range(0, 20)));
  const ItemLabels item_labels = random_items(random);
  const SplitOptions options{.train_per_class = 6, .seed = random.bits()};
  const std::vector<bool> side = choose_test_side(item_labels, options, 0);
  for (const TaskKind kind : {TaskKind::multiclass, TaskKind::one_vs_rest, TaskKind::one_vs_one}) {
    for (const Task& task : make_tasks(kind, 4)) {
      const Split split = draw_split(item_labels, side, task, options, 0);
      const auto counts = [&](const Indices& items) {
        Indices labels = take(item_labels.labels, items);
        for (int& label : labels) label = task.relabel(label);
        return class_counts(labels, task.binary() ? 2 : 4);
      };
      CHECK(disjoint(take(item_labels.sets, split.test), take(item_labels.sets, split.train)));
      CHECK(disjoint(take(item_labels.sets, split.test), take(item_labels.sets, split.unlabelled)));
      CHECK(disjoint(split.train, split.unlabelled));
      CHECK(counts(split.train).isConstant(6));
      CHECK((task.binary() ? counts(split.test)[0] == counts(split.test)[1]
                           : std::abs(counts(split.test).sum() - 64) < 12));
    }
  }
}

TEST_CASE("folds hold whole groups, and never a class's last one") {
  Random random(GENERATE(range(0, 10)));
  ItemLabels item_labels = random_items(random);
  for (int& label : item_labels.labels) label += 1;
  item_labels.labels[0] = 5;
  std::set<int> seen;
  for (const Indices& fold : make_folds(item_labels.labels, item_labels.sets, 5, 0)) {
    CHECK(!contains(fold, 0));
    const Indices sets = take(item_labels.sets, fold);
    for (const int set : std::set(sets.begin(), sets.end())) CHECK(seen.insert(set).second);
  }
  CHECK(seen.size() + 1 == std::set(item_labels.sets.begin(), item_labels.sets.end()).size());
}

TEST_CASE("what is held out is the sets of the test items") {
  const ItemLabels items{.classes = {"a", "b"}, .labels = {0, 0, 1, 1}, .sets = {7, 3, 7, 5}};
  const HeldOut held_out(items, {0, 3});
  CHECK(held_out.contains(7));
  CHECK(held_out.contains(5));
  CHECK_FALSE(held_out.contains(3));  // A test item's number, but not its set's.
  CHECK_FALSE(held_out.contains(0));
  CHECK_FALSE(HeldOut(items, {}).contains(7));
}

TEST_CASE("an unpaired item that is tied to a test item is left out of training") {
  Dataset data = Blobs().draw();
  const Split split = first_split(data, 4);
  UnpairedItems& source = data.unpaired[0];
  source.sets[0] = data.item_labels.sets[split.test[0]];
  source.sets[1] = data.item_labels.sets[split.train[0]];

  const Features drawn = training_set(data, split, {}, {}).unpaired[0].view.x;
  CHECK(count_tied_to_test(data, split) == 1);
  REQUIRE(drawn.rows() == source.items.view.x.rows() - 1);
  CHECK(drawn == source.items.view.x.bottomRows(drawn.rows()));
}

TEST_CASE("a class that is too small is named") {
  const ItemLabels item_labels{{"few", "many"}, {0, 0, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5}};
  const SplitOptions options{.train_per_class = 3};
  CHECK_THROWS_WITH(draw_split(item_labels, choose_test_side(item_labels, options, 0), {}, options, 0),
                    ContainsSubstring("class 'few' has 2"));
}

}  // namespace lupi
