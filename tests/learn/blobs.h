#pragma once

#include "learn/dataset.h"
#include "learn/method.h"
#include "learn/metrics.h"
#include "tests/support.h"

namespace lupi {

/// Three classes of normal noise. Class c's centre is a gap away from the origin, along axis c.
struct Blobs {
  static constexpr int kClasses = 3;

  Index width = 6;
  FeatureKind kind = FeatureKind::embedding;
  double gap = 6;             ///< In standard deviations of the noise.
  double privileged_gap = 6;  ///< The same, for the paired and the unpaired view.
  int items = 90;
  std::uint64_t seed = 7;

  /// A main, a paired and an unpaired view, each with noise of its own.
  Dataset draw() const {
    ItemLabels item_labels{.classes = {"a", "b", "c"}, .labels = {}, .sets = all_indices(items)};
    std::vector<RowNumbers> rows_of;
    for (int i = 0; i < items; ++i) {
      item_labels.labels.push_back(i % kClasses);
      rows_of.push_back({i});
    }

    Random random(seed);
    const auto draw_view = [&](double view_gap) {
      const Matrix centres = view_gap * Matrix::Identity(kClasses, width);
      Matrix x = take(centres, item_labels.labels) + normal_matrix(items, width, random);
      if (kind == FeatureKind::histogram) x = softmax_rows(x / 2);
      return ItemFeatures{.view = {.x = x.cast<float>(), .layout = {{.kind = kind, .width = width}}},
                          .rows_of = rows_of,
                          .same_space = true};
    };

    Dataset data{.item_labels = item_labels, .main = draw_view(gap)};
    data.paired = draw_view(privileged_gap);
    data.unpaired.push_back(
        {.items = draw_view(privileged_gap), .labels = item_labels.labels, .sets = GroupNumbers(items, -1)});
    return data;
  }
};

inline Split first_split(const Dataset& data, int labels_per_class) {
  const SplitOptions options{.train_per_class = labels_per_class};
  return draw_split(data.item_labels, choose_test_side(data.item_labels, options, 0), {}, options, 0);
}

inline double test_accuracy(const Dataset& data, const Split& split, const Fit& fit) {
  return accuracy(score_items(fit.model, data.main, split.test, data.paired ? &*data.paired : nullptr),
                  take(data.item_labels.labels, split.test));
}

}  // namespace lupi
