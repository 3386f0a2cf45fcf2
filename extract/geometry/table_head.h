#pragma once

#include <functional>

#include "core/csv.h"
#include "extract/formats.h"

namespace lupi {

/// Whether a file starts as a delimited table whose first rows pass `test`. An Error in either means no.
bool starts_as_table(const FileHead& head, const std::function<bool(const Csv&)>& test);

}  // namespace lupi
