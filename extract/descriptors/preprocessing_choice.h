#pragma once

#include <optional>

#include "core/options.h"
#include "models/catalog.h"

namespace lupi {

/// The option `preprocessing`, for a network that timm and torchvision both publish. Their files have the same
/// tensor names, and their pictures are resized differently.
OptionList preprocessing_options(const Architecture& architecture);

/// The preprocessing that the options name; else that of the published weights which `weights=FILE` descends from;
/// else the catalogue's. None if the file may be torchvision's and cannot be recognised.
std::optional<Preprocessing> choose_preprocessing(const Architecture& architecture, const Options& options);

}  // namespace lupi
