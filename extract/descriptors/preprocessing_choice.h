#pragma once

#include <optional>

#include "models/checkpoints.h"

namespace lupi {

/// Whose resizing some weights were trained for. timm and torchvision publish ResNets with the same tensor names,
/// and resize their pictures differently.
enum class PreprocessingChoice { automatic, timm, torchvision, torchvision_v2 };

/// Whether both of them publish this network, so that its recipe has the option `preprocessing`.
bool has_preprocessing_choice(const Checkpoint& checkpoint);

/// The preprocessing that is chosen; else that of the published weights which `own_weights` descend from, if a file
/// is given; else the checkpoint's. None if the file may be torchvision's and cannot be recognised.
std::optional<Preprocessing> choose_preprocessing(const Checkpoint& checkpoint, PreprocessingChoice choice,
                                                  const fs::path& own_weights);

}  // namespace lupi
