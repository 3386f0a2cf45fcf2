#pragma once

#include "core/matrix.h"
#include "pipeline/features/copies/fingerprint.h"

namespace lupi {

/// Two samples that look like copies of each other.
struct Match {
  int first = 0;
  int second = 0;
  float distance = 0;  ///< As a share of what is allowed, from 0 to 1.
};

/// Among pictures and clips.
std::vector<Match> match_pictures(const std::vector<Fingerprint>& prints);

/// Features can show that two rows are copies only if they have this many columns.
inline constexpr Index kLeastColumnsForCopies = 32;

struct FeatureMatrix;

/// Short rows with about the distances of the standardised rows of a view: two unrelated ones are sqrt(2) apart.
/// The columns are standardised as in `reference`, which has the same features.
Features sketch_rows(const Features& rows, const FeatureMatrix& reference);

/// Among distinct sketches of rows. `class_sizes` says for each how many rows its class has.
std::vector<Match> match_rows(const Features& sketches, const Indices& class_sizes);

}  // namespace lupi
