#pragma once

#include "pipeline/evaluate/diagnostics.h"
#include "pipeline/evaluate/findings.h"

namespace lupi {

/// Whether the privileged data helped the recommended method. See docs/verdict.md.
struct Verdict {
  enum class Answer { no_evidence, helps, hurts, none };  ///< There is none without labels.

  Answer answer = Answer::no_evidence;
  std::string explanation;

  /// As summary.json spells the answer.
  std::string_view name() const;
};

Verdict judge(const Dataset& data, const Evaluation& evaluation, const Findings& findings,
              const PrivilegedViewCheck& privileged_view);

}  // namespace lupi
