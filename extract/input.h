#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"

namespace lupi {

enum class InputKind { image, video, mesh, skeleton, table, text };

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

/// A view of a picture in memory, with 8 bits a channel. It does not own the pixels.
struct PixelBuffer {
  const std::uint8_t* data = nullptr;  ///< The top left pixel.
  int width = 0;
  int height = 0;
  int channels = 3;  ///< 1 is grey, 3 is RGB and 4 is RGBA, interleaved.
  /// From the start of a row to that of the row below it. 0 means that the rows follow each other with no gap.
  std::ptrdiff_t row_bytes = 0;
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
  std::string text{};          ///< A caption or a class's description, in UTF-8; no file is read then.
  Digest content{};            ///< Of all the above, once it has been hashed.
  Digest stamp{};              ///< Of its files' sizes and times at that moment.

  // An image in memory has one of these in place of a file. The memory must outlive the extraction.
  std::optional<PixelBuffer> pixels{};  ///< Gives the features that a PNG of these pixels would.
  std::string_view encoded{};           ///< The bytes of an image file.
};

}  // namespace lupi
