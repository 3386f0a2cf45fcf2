#pragma once

#include <optional>
#include <vector>

#include "core/digest.h"

namespace lupi {

enum class InputKind { image, video, mesh, skeleton, table };

/// A rectangle of a picture, in the coordinates of a frame of the given size; 0 means the picture's own pixels.
struct Region {
  double left = 0, top = 0, right = 0, bottom = 0;
  double frame_width = 0, frame_height = 0;
};

/// A part of a recording: frame numbers that count from 1 and include both ends, or seconds.
struct Interval {
  double start = 0;
  double end = 0;  ///< 0 is the end of the recording.
  bool seconds = false;

  bool whole() const { return start == 0 && end == 0; }
};

/// One thing to extract features from. With the content of its files, this decides the features.
struct Input {
  InputKind kind = InputKind::image;
  /// An image; a video, or its frames in order; a mesh, then its materials and textures; a skeleton's files.
  std::vector<fs::path> files{};
  bool frame_files = false;  ///< Each file is one frame.
  std::optional<Region> region{};
  Interval interval{};
  std::vector<float> poses{};  ///< The people of a still, where one file holds many stills; no file is read then.
  Digest content{};            ///< Of all the above, once it has been hashed.
};

}  // namespace lupi
