#pragma once

#include "extract/descriptors/network_description.h"

namespace lupi {

/// The extractor that gives one row for each text, in the space of the same network's pictures. The network must
/// have a text side.
std::unique_ptr<Extractor> make_text_features(NetworkDescription description, std::string identity,
                                              std::string device);

}  // namespace lupi
