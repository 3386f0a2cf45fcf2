#pragma once

#include <cstdint>

#include "core/files.h"

namespace lupi {

struct SyntheticOptions {
  int per_class = 30;
  std::uint64_t seed = 0;
};

/// Draws shapes in clutter into `photos/`, their Pascal VOC boxes into `boxes/`, and other, clean shapes on a
/// transparent ground into `clipart/`. The classes are circle, cross and triangle.
void draw_shapes(const fs::path& folder, const SyntheticOptions& options);

/// Draws a stick figure behind noise into `videos/`, and its joints into `skeletons/`. The classes are jump, kick,
/// squat and wave; names hold the performer, as in `wave_s3_t1`.
void draw_gestures(const fs::path& folder, const SyntheticOptions& options);

}  // namespace lupi
