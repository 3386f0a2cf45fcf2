#pragma once

#include "extract/extractor.h"
#include "models/network.h"

namespace lupi {

/// What is known of a network's text side before it is loaded.
struct TextSideDescription {
  std::string identity;
  int width = 0;                     ///< Of the feature.
  std::function<void()> download{};  ///< Fetches the files that `load` needs.
  std::function<TextSide()> load{};
};

/// The extractor that gives one row for each text, in the space of the same network's pictures.
std::unique_ptr<Extractor> make_text_features(TextSideDescription description, const std::string& device);

}  // namespace lupi
