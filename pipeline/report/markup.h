#pragma once

#include "core/text.h"

namespace lupi {

// Users' text stays text in every one of these. A table's first row is its header.

std::string escape_xml(std::string_view text);
std::string markdown_table(const std::vector<Strings>& rows);
std::string latex_table(const std::vector<Strings>& rows);

/// A data: URI.
std::string jpeg_uri(const std::string& bytes);

}  // namespace lupi
