// Labelling pictures and other media with a saved model. Link lupi::pipeline.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lupi/error.h"

namespace lupi {

/// A picture in memory, with 8 bits a channel. It does not own the pixels.
struct Pixels {
  const std::uint8_t* data = nullptr;  ///< The top left pixel.
  int width = 0;
  int height = 0;
  int channels = 3;  ///< 1 is grey, 3 is RGB and 4 is RGBA. OpenCV's BGR must be converted first.
  /// From the start of a row to that of the row below it. 0 means that the rows follow each other with no gap.
  std::ptrdiff_t row_bytes = 0;
};

struct Prediction {
  std::string label;                  ///< The most probable class.
  double score = 0;                   ///< Its probability.
  std::vector<double> probabilities;  ///< Of each class, in the order of Predictor::classes().
};

struct PredictorOptions {
  std::filesystem::path weights{};  ///< For a model trained with `weights=FILE`: where that file is now.
  std::string device = "cpu";       ///< Or "cuda".
};

/// Runs a model.lupi on raw media, with the results of `lupi predict`. It loads the model once, and writes no
/// cache. Any number of threads may use one Predictor at once; a network runs on the thread that calls it.
/// Failures throw Error, and leave the Predictor usable.
class Predictor {
 public:
  /// Downloads the network's published weights if the model does not hold them and they are not yet on this
  /// machine.
  explicit Predictor(const std::filesystem::path& model, const PredictorOptions& options = {});

  const std::vector<std::string>& classes() const;

  /// One item of the model's kind: a picture, a video, a mesh or a skeleton file.
  Prediction predict_file(const std::filesystem::path& file) const;

  /// The bytes of a picture file, such as a JPEG; or of a video file, for a model of videos.
  Prediction predict_encoded(std::span<const std::byte> bytes) const;

  Prediction predict_pixels(const Pixels& pixels) const;

 private:
  class Implementation;
  std::shared_ptr<const Implementation> implementation_;
};

}  // namespace lupi
