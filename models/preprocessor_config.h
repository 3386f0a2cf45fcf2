#pragma once

#include "models/network_config.h"
#include "models/preprocessing.h"

namespace lupi {

/// What transformers does to a picture, given the settings in a preprocessor_config.json. The family decides the
/// kind of processor where the settings name none. Throws if lupi cannot do the same.
Preprocessing transformers_preprocessing(const NetworkConfig& given, const std::string& family);

/// What timm does to a picture, given the `pretrained_cfg` in its config.json.
Preprocessing timm_preprocessing(const NetworkConfig& given);

}  // namespace lupi
