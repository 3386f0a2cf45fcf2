#pragma once

#include <optional>
#include <vector>

#include "core/matrix.h"

namespace lupi {

inline constexpr int kUnlabelled = -1;

/// Raw features, and what their columns hold.
struct FeatureMatrix {
  Features x;
  Layout layout;

  FeatureMatrix rows(const Indices& which) const { return {take(x, which), layout}; }
};

/// Privileged twins of the main samples.
struct Paired {
  FeatureMatrix view;
  std::vector<Indices> twins_of;  ///< For each main sample, its rows of the view: none, one or several.
  /// Drawn from an unpaired source for the methods that need pairs. The others read that source itself.
  bool improvised = false;
};

/// A privileged collection of the same classes.
struct Unpaired {
  FeatureMatrix view;
  Indices labels;
  bool same_space = false;
};

/// A description of each class. It yields a paired view, but only for labelled samples.
struct ClassAttributes {
  Features values;
  Indices labels;  ///< The class of each row; some classes may have none.
  bool predicted =
      false;  ///< A sample's view is then what its main view predicts of them: direct attribute prediction.
};

/// Everything that a method may learn from.
struct TrainingSet {
  FeatureMatrix main;
  Indices labels;    ///< From 0 to classes - 1, or kUnlabelled.
  Indices groups{};  ///< Samples of one group stay in one fold. Empty if each stands alone.
  int classes = 2;

  std::optional<Paired> paired{};
  std::vector<Unpaired> unpaired{};
  std::optional<ClassAttributes> attributes{};

  /// Marks privileged data that has been shuffled for a control.
  bool placebo = false;

  bool has_real_pairs() const { return paired && !paired->improvised; }
};

/// The same set, with twins shuffled across samples, and privileged labels across rows.
TrainingSet placebo_of(TrainingSet set, std::uint64_t seed);

/// The mean of each list of rows; zero for an empty list.
Features mean_rows(const Features& x, const std::vector<Indices>& lists);

}  // namespace lupi
