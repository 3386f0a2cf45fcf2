#pragma once

#include "pipeline/sources/source.h"

namespace lupi {

/// The sources of an experiment, and how they fit together.
struct Study {
  std::vector<Source> sources;  ///< The main one first.
  Strings classes;
  /// For each source that is paired, and each main item, its twins; empty for other sources.
  std::vector<std::vector<Indices>> twins_of{};

  const Source& main() const { return sources[0]; }

  /// The number of each item's class; kUnlabelled if it has no label, or one of no class here.
  Indices labels_of(const Source& source) const;
};

/// Finds what is there, without extracting anything.
Study scan(const Experiment& experiment);

/// Throws if nothing can be learned from the source's labels. Its features can be extracted all the same.
void check_labels(const Source& source);

/// A few lines for each source: its media, recipe, classes, pairs, groups and problems.
Strings describe(const Study& study);

/// A table of each class's items in each source.
std::string class_table(const Study& study);

}  // namespace lupi
