#pragma once

#include "pipeline/stages/scan.h"

namespace lupi {

/// What `lupi scan` shows: the sources, these notes and the classes on standard output; and a contact sheet in the
/// output folder, if one is given.
void show_scan(const Study& study, const Strings& notes, const fs::path& output);

}  // namespace lupi
