#pragma once

#include "pipeline/evaluate/verdict.h"
#include "pipeline/model/model_file.h"
#include "pipeline/model/predictions.h"

namespace lupi {

/// Each stage includes those before it.
enum class Stage { scan, extract, evaluate, train, report };

/// What is known once methods have been compared.
struct Assessment {
  Evaluation evaluation;
  PrivilegedViewCheck privileged_view{};
  Findings findings{};
  Verdict verdict{};
  Strings warnings{};
  std::vector<TracedSolver> traces{};  ///< Only for a report.
};

/// What the stages of a run have returned so far. Its parts point into its catalog, so it can be moved but must not
/// be copied.
struct RunResult {
  Catalog catalog;
  FeatureSet features{};  ///< Their matrices pass on to `data`.
  TeacherFeatures teacher{};
  std::optional<LearningData> data{};
  std::optional<Assessment> assessment{};
  std::optional<SavedModel> model{};
  Predictions predictions{};  ///< The saved model's, for the items of the main source.
  fs::path output{};          ///< Where the files were written; empty if there are none.

  /// The files of all sources that could not be used, then those of other kinds.
  std::vector<Skipped> skipped() const;

  /// The sum of a count over all sources and the teacher.
  std::size_t total(std::size_t SourceFeatures::* count) const;
};

}  // namespace lupi
