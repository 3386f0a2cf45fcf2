#pragma once

#include "pipeline/stages/assembly.h"

namespace lupi {

/// A row of the results: a method, one of its controls, or someone else's scores.
struct Contender {
  enum class Kind { real, placebo, main_only, external };

  std::string name;
  Kind kind = Kind::real;
  const Method* method = nullptr;
  fs::path scores{};
};

/// One split of one task.
struct Trial {
  Task task;
  std::string name;
  int size = 0;  ///< Labels a class, or 0 for all.
  int repeat = 0;
  Split split;
  int number = repeat;  ///< What files call this repeat.
};

struct Plan {
  std::vector<Contender> contenders;
  /// By size, then task, then repeat. None if there are too few labels to test on.
  std::vector<Trial> trials{};
  int repeats = 0;
  bool fixed_test = false;
  Strings notes{};

  /// The trials of the last size listed, which the summary is about.
  Indices headline_trials() const;

  /// Without their controls.
  Strings method_names() const;
};

/// Chooses the methods and draws the splits. What cannot work is refused here, before any long work.
Plan make_plan(const Assembly& assembly, const Experiment& experiment);

/// Trials from a file in the form of splits.csv, and that file from trials.
std::vector<Trial> read_splits(const fs::path& path, const Assembly& assembly);
std::string splits_csv(const std::vector<Trial>& trials, const Assembly& assembly);

}  // namespace lupi
