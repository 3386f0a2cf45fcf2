#pragma once

#include "core/files.h"

namespace lupi {

/// JSON Lines as CSV, with a column for each key. An array's entries are joined by `separator`. `name` is for
/// errors.
std::string csv_of_json_lines(std::string_view text, const std::string& name, std::string_view separator = ";");

/// The text of a delimited file, or that of a .jsonl file as CSV.
std::string read_as_csv(const fs::path& path);

}  // namespace lupi
