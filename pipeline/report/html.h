#pragma once

#include "core/json.h"

namespace lupi {

/// Fills in the inja template templates/NAME.html. Whatever it prints with {{ }} is escaped, so users' text stays
/// text. The one exception is {{ trusted(x) }}, which is for markup that lupi has made itself, such as a chart.
std::string render_html(const std::string& name, const Json& data);

}  // namespace lupi
