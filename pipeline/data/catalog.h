#pragma once

#include "pipeline/cache/cache.h"
#include "pipeline/config/experiment.h"
#include "pipeline/data/source.h"

namespace lupi {

/// The sources of an experiment, and how they fit together.
struct Catalog {
  std::vector<Source> sources;  ///< The main one first.
  Strings classes;
  /// For each source that is paired, and each main item, its twins; empty for other sources.
  std::vector<std::vector<Indices>> twins_of{};

  std::optional<Source> teacher{};      ///< The main source again, with the teacher's recipe.
  std::optional<Source> class_texts{};  ///< An item for each class, if the teacher or the main network reads texts.
  Indices named_only{};                 ///< The classes that have no labelled item to train on.

  bool teacher_reads_texts() const;
  const Source& main() const { return sources[0]; }

  /// The number of each item's class; kUnlabelled if it has no label, or one of no class here.
  Indices labels_of(const Source& source) const;
};

/// Finds what is there and hashes its files, without decoding any. `seed` draws the classes of --random-classes.
Catalog scan(const DataOptions& data, int seed, Cache& cache, Observer& observer);

/// Throws if nothing can be learned from the source's labels. Its features can be extracted all the same.
void check_labels(const Source& source);

}  // namespace lupi
