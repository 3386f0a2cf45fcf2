#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lupi {

struct Input;

inline constexpr int kThumbnailSide = 32;
inline constexpr int kThumbnailPixels = kThumbnailSide * kThumbnailSide;

/// A picture squeezed into a square, by rows, with its grey levels stretched over the 256 values.
using Thumbnail = std::array<std::uint8_t, kThumbnailPixels>;

/// What is kept of a picture or a clip in order to recognise its copies.
struct Fingerprint {
  Thumbnail still{};                ///< Of a clip, the mean of its frames. All zero if it is blank.
  std::array<float, 2> tint{};      ///< The mean colour, as red against green and yellow against blue.
  std::vector<Thumbnail> motion{};  ///< Each part of a clip less `still`. Empty if nothing moves.

  std::string encode() const;
  static Fingerprint decode(std::string_view bytes);
};

/// Of an image, a region or a video, whatever its recipe. Throws if it cannot be read.
Fingerprint fingerprint_of(const Input& input);

}  // namespace lupi
